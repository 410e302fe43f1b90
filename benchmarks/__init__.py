"""Scripts that measure normstudy and comparable tools. See docs/benchmarks.md."""
