"""Creates the four topics, and checks those that exist."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource
from kafka.errors import TopicAlreadyExistsError, TopicAuthorizationFailedError

from worker.errors import UserError
from worker.kafka.connection import connect
from worker.settings.kafka import KafkaSettings

DAY_MS = 24 * 60 * 60 * 1000
RETENTION_DAYS = 14
DEAD_LETTER_RETENTION_DAYS = 30
LARGEST_RECORD = 2 << 20
"""Of the topics we create: above the decoder's limit, so that the decoder does the refusing."""
SMALLEST_USABLE_LIMIT = 8192


class MissingTopic(UserError):
    """A topic does not exist."""


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: list[TopicPartition]
    replicas: int
    config: dict[str, str]
    """Empty if this user may not read it."""

    @property
    def max_bytes(self) -> int:
        return min(int(self.config.get("max.message.bytes", 1_000_000)), LARGEST_RECORD)

    @property
    def compacted(self) -> bool:
        return "compact" in self.config.get("cleanup.policy", "")


def topic_names(settings: KafkaSettings) -> list[str]:
    return [settings.answers_topic, settings.replay_topic, *output_topics(settings)]


def output_topics(settings: KafkaSettings) -> list[str]:
    return [settings.verdicts_topic, settings.dead_letter_topic]


def durability(brokers: int) -> tuple[int, int]:
    """Replicas and `min.insync.replicas`: the safest pair that still lets one broker restart."""
    replicas = min(brokers, 3)
    return replicas, max(replicas - 1, 1)


def create_topics(settings: KafkaSettings) -> list[str]:
    """Creates the missing topics, leaves the others as they are, and says what it did."""
    with connect(settings) as admin:
        replicas, in_sync = durability(len(admin.describe_cluster()["brokers"]))
        existing = set(admin.list_topics())
        report = []
        for name in topic_names(settings):
            if name in existing:
                report.append(f"topic {name} exists")
                continue
            dead = name == settings.dead_letter_topic
            days = DEAD_LETTER_RETENTION_DAYS if dead else RETENTION_DAYS
            configs = {
                "cleanup.policy": "delete",
                "retention.ms": str(days * DAY_MS),
                "retention.bytes": "-1",
                "min.insync.replicas": str(in_sync),
                "max.message.bytes": str(LARGEST_RECORD),
            }
            topic = {
                "num_partitions": settings.topic_partitions,
                "replication_factor": replicas,
                "configs": configs,
            }
            with suppress(TopicAlreadyExistsError):
                admin.create_topics({name: topic}, wait_for_metadata=True)
            report.append(
                f"topic {name} created: {settings.topic_partitions} partitions, "
                f"replication {replicas}, min.insync.replicas {in_sync}, kept {days} days"
            )
        return report


def partitions_of(admin: KafkaAdminClient, name: str) -> list[TopicPartition]:
    return _partitions(name, _metadata(admin, name))


def describe_topic(admin: KafkaAdminClient, name: str) -> Topic:
    parts = _metadata(admin, name)
    configs = admin.describe_configs([ConfigResource("topic", name)], config_filter="all")
    config = {key: entry["value"] for key, entry in configs["topic"][name].items()}
    return Topic(name, _partitions(name, parts), len(parts[0]["replica_nodes"]), config)


def check_topics(settings: KafkaSettings, names: Sequence[str] = ()) -> list[str]:
    """Warnings about `names`, or all four topics. A fault that stops work is a `UserError`."""
    with connect(settings) as admin:
        brokers = len(admin.describe_cluster()["brokers"])
        topics = [describe_topic(admin, name) for name in names or topic_names(settings)]
    return [
        f"topic {topic.name} {risk}"
        for topic in topics
        for risk in _risks(topic, brokers, is_output=topic.name in output_topics(settings))
    ]


def _metadata(admin: KafkaAdminClient, name: str) -> list[dict[str, Any]]:
    (topic,) = admin.describe_topics([name])
    if topic["error_code"] == TopicAuthorizationFailedError.errno:
        raise UserError(f"this Kafka user may not use topic {name}: grant it access")
    if not topic["partitions"]:
        raise MissingTopic(f"topic {name} does not exist: run `amif init`")
    return list(topic["partitions"])


def _partitions(name: str, parts: list[dict[str, Any]]) -> list[TopicPartition]:
    return [TopicPartition(name, part["partition_index"]) for part in parts]


def _risks(topic: Topic, brokers: int, *, is_output: bool) -> Iterator[str]:
    replicas, in_sync = durability(brokers)
    needed = int(topic.config.get("min.insync.replicas", in_sync))
    if is_output and topic.max_bytes < SMALLEST_USABLE_LIMIT:
        raise UserError(f"topic {topic.name} needs max.message.bytes >= {SMALLEST_USABLE_LIMIT}")
    if is_output and topic.compacted:
        yield "is compacted, so a late replay can erase a newer verdict: set cleanup.policy=delete"
    if topic.replicas < replicas:
        yield f"has replication factor {topic.replicas}; {replicas} would survive a lost broker"
    elif needed < in_sync:
        yield f"confirms a record that only one broker has: set min.insync.replicas={in_sync}"
    if topic.config.get("unclean.leader.election.enable") == "true":
        yield "can lose confirmed records: set unclean.leader.election.enable=false"
    if 0 <= int(topic.config.get("retention.ms", -1)) < DAY_MS:
        yield "keeps records for less than a day, so they can expire unread: raise retention.ms"
