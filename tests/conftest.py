"""Real servers for every test: those of `make up` if they run, private ones otherwise."""

import os
from collections.abc import Iterator

import pytest

from deploy.local.servers import Kafka, OpenSearch, Redis, borrowed


@pytest.fixture(scope="session", autouse=True)
def _without_the_developers_settings() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AMIF_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def kafka_servers() -> Iterator[str]:
    with borrowed(Kafka) as (server,):
        yield server.address


@pytest.fixture(scope="session")
def elasticsearch_url() -> Iterator[str]:
    with borrowed(OpenSearch) as (server,):
        yield server.address


@pytest.fixture(scope="session")
def redis_url() -> Iterator[str]:
    with borrowed(Redis) as (server,):
        yield server.address
