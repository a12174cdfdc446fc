"""Where partitions start and end, and how far a consumer group has come."""

from dataclasses import dataclass

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    NotCoordinatorError,
)
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

Offsets = dict[TopicPartition, int]

# A new or restarted cluster takes a moment to find a group's coordinator.
_until_coordinated = retry(
    retry=retry_if_exception_type(
        (CoordinatorNotAvailableError, CoordinatorLoadInProgressError, NotCoordinatorError)
    ),
    stop=stop_after_delay(30),
    wait=wait_fixed(0.5),
    reraise=True,
)


def start_offsets(admin: KafkaAdminClient, partitions: list[TopicPartition]) -> Offsets:
    return _offsets(admin, partitions, OffsetSpec.EARLIEST)


def end_offsets(admin: KafkaAdminClient, partitions: list[TopicPartition]) -> Offsets:
    """Short of any open transaction, as a consumer sees them."""
    return _offsets(admin, partitions, OffsetSpec.LATEST)


def offsets_at(admin: KafkaAdminClient, ends: Offsets, timestamp_ms: int) -> Offsets:
    """Each partition's first record from that time on, or else its end."""
    found = _offsets(admin, list(ends), max(timestamp_ms, 0))
    return {tp: found[tp] if 0 <= found[tp] < end else end for tp, end in ends.items()}


@dataclass(frozen=True)
class GroupProgress:
    starts: Offsets
    positions: Offsets
    """The next offset that the group would read."""
    ends: Offsets

    def left(self, partition: TopicPartition) -> int:
        return max(self.ends[partition] - self.positions[partition], 0)


@_until_coordinated
def group_progress(
    admin: KafkaAdminClient, group: str, partitions: list[TopicPartition]
) -> GroupProgress:
    committed = admin.list_group_offsets({group: partitions})[group]
    starts = start_offsets(admin, partitions)
    positions = {
        tp: max(start, committed[tp].offset) if tp in committed else start
        for tp, start in starts.items()
    }
    return GroupProgress(starts, positions, end_offsets(admin, partitions))


@_until_coordinated
def group_size(admin: KafkaAdminClient, group: str) -> int:
    return len(admin.describe_groups([group])[group]["members"])


def _offsets(admin: KafkaAdminClient, partitions: list[TopicPartition], at: int) -> Offsets:
    found = admin.list_partition_offsets(dict.fromkeys(partitions, at), "read_committed")
    return {tp: found[tp].offset for tp in partitions}
