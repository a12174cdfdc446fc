"""How far the replay workers have come."""

import time

import msgspec

from worker.kafka.connection import connect
from worker.kafka.offsets import group_progress, group_size
from worker.kafka.topics import partitions_of
from worker.settings.kafka import KafkaSettings

SAMPLE_EVERY_SECONDS = 0.25
# Offsets move a batch at a time, so a slow worker needs the longer look.
SHORTEST_LOOK_SECONDS = 3
LONGEST_LOOK_SECONDS = 20


class Status(msgspec.Struct):
    done: int
    """Of the records that the replay topic still holds."""
    left: int
    workers: int
    per_second: float
    seconds_remaining: int | None


def replay_status(settings: KafkaSettings) -> Status:
    group = settings.group(replay=True)
    with connect(settings) as admin:
        partitions = partitions_of(admin, settings.replay_topic)
        workers = group_size(admin, group)
        started, moves = time.monotonic(), list[tuple[float, int]]()
        while True:
            progress, now = group_progress(admin, group, partitions), time.monotonic()
            reached, left = sum(progress.positions.values()), sum(map(progress.left, partitions))
            if not moves or reached != moves[-1][1]:
                moves.append((now, reached))
            look = SHORTEST_LOOK_SECONDS if len(moves) > 3 else LONGEST_LOOK_SECONDS
            if not left or not workers or now - started > look:
                break
            time.sleep(SAMPLE_EVERY_SECONDS)
    # From one commit to another where possible: the first sample falls somewhere inside a batch.
    (since, first), (until, last) = moves[len(moves) > 2], moves[-1]
    rate = (last - first) / (until - since) if last > first else 0.0
    remaining = round(left / rate) if rate else (None if left else 0)
    return Status(reached - sum(progress.starts.values()), left, workers, round(rate, 1), remaining)
