from collections.abc import Iterator

import pytest

from deploy.local.sandbox import Sandbox, open_sandbox
from worker.kafka.topics import create_topics


@pytest.fixture
def sandbox(kafka_servers: str) -> Iterator[Sandbox]:
    """Four fresh topics of two partitions."""
    with open_sandbox(kafka_servers=kafka_servers, topic_partitions="2") as sandbox:
        create_topics(sandbox.settings)
        yield sandbox
