"""The callback through which long operations report their progress."""

from collections.abc import Callable, Collection, Iterator

Progress = Callable[[str, int, int], None]  # description, finished count, total count


def ignore_progress(*_: object) -> None:
    """Do nothing. This is the default `Progress` callback."""


def iter_with_progress[T](
    items: Collection[T], description: str, progress: Progress
) -> Iterator[T]:
    """Yield each of `items`, after calling `progress` with the number finished so far."""
    for finished_count, item in enumerate(items):
        progress(description, finished_count, len(items))
        yield item
