"""Copies a source's chosen records to the replay topic."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from kafka import KafkaAdminClient
from rich.console import Console
from rich.progress import track

from worker.events.answer import Answer, Deletion
from worker.kafka.publish import SENT_ANYWAY, too_large
from worker.kafka.sending import open_sender
from worker.kafka.topics import describe_topic
from worker.replay.checkpoint import Checkpoint
from worker.replay.sources import OPEN_END, Item, Source
from worker.settings import Settings

SAVE_EVERY_SECONDS = 1.0


@dataclass(frozen=True)
class Selection:
    products: tuple[str, ...] = ()
    category: str | None = None

    def takes(self, content: Answer | Deletion | None) -> bool:
        """A deletion names no product, and repeating one is harmless, so all are taken."""
        if content is None:
            return not self.products and self.category is None
        if isinstance(content, Deletion):
            return True
        if self.products and content.product_id not in self.products:
            return False
        category = (content.category or "").casefold()
        return self.category is None or category == self.category.casefold()


@dataclass
class Tally:
    read: int = 0
    chosen: int = 0
    resumed: bool = False


def fill_replay_topic(
    admin: KafkaAdminClient,
    settings: Settings,
    source: Source,
    selection: Selection,
    *,
    rate: float | None,
    dry_run: bool,
    restart: bool,
    on_problem: Callable[[str], None],
) -> Tally:
    topic = describe_topic(admin, settings.replay_topic)
    checkpoint = Checkpoint(f"{settings.kafka_servers} {topic.name} {source.identity} {selection}")
    remember = source.identity is not None and not dry_run
    saved = None if restart else checkpoint.load()
    left = saved or source.plan()
    tally = Tally(resumed=saved is not None)

    with open_sender(settings, topic) as sender:
        next_send = next_save = time.monotonic()
        for item in _with_progress_bar(source.read(dict(left)), sum(map(len, left.values()))):
            tally.read += 1
            taken = selection.takes(item.content)
            if item.problem:
                on_problem(f"{item.where}: {item.problem}{SENT_ANYWAY * (taken and not dry_run)}")
            if taken and (dry_run or sender.send(item.message)):
                tally.chosen += 1
                if rate and not dry_run:
                    # A stall earns at most a tenth of a second's burst.
                    next_send = max(next_send, time.monotonic() - 0.1) + 1 / rate
                    time.sleep(max(next_send - time.monotonic(), 0))
            elif taken:
                on_problem(f"{item.where}: {too_large(topic.name)}")
            left[item.partition] = range(item.offset + 1, left[item.partition].stop)
            if remember and time.monotonic() >= next_save:
                sender.confirm()  # First, or a resumed run would skip what never arrived.
                checkpoint.save(left)
                next_save = time.monotonic() + SAVE_EVERY_SECONDS
    if remember:
        checkpoint.clear()
    return tally


def _with_progress_bar(items: Iterable[Item], total: int) -> Iterable[Item]:
    console, known = Console(stderr=True), None if total == OPEN_END else total
    return track(items, "Replaying", known, console=console, disable=not console.is_terminal)
