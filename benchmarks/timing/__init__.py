"""Timings of every command, public function and route. See docs/benchmarks.md."""
