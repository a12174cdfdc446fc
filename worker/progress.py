"""Progress of long work, drawn on standard error when that is a terminal."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

Item = TypeVar("Item")


def counted(items: Iterable[Item], label: str) -> Iterator[Item]:
    """`items`, with a running count of them."""
    console = Console(stderr=True)
    count = TextColumn("{task.description} {task.completed:,.0f}")
    with Progress(
        count,
        BarColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as progress:
        yield from progress.track(items, description=label)
