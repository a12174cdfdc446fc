"""Progress of training and evaluation, on standard error."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")

console = Console(stderr=True, markup=False, highlight=False)


def with_bar(steps: Sequence[T], description: str) -> Iterator[T]:
    yield from track(
        steps, description, console=console, transient=True, disable=not console.is_terminal
    )
