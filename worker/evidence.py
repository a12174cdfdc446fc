"""Opens the store that the settings describe."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from retrieval.client import Client
from retrieval.elastic import ElasticStore
from retrieval.embedded import EmbeddedStore
from retrieval.own_index import OwnIndex
from retrieval.store import Store
from worker.files.records import OnBadRow, read_catalog
from worker.files.rows import BadRowReport
from worker.progress import counted
from worker.settings import Settings

COMMAND_PATIENCE_SECONDS = 10
_INDEXING_PATIENCE_SECONDS = 120


def connect(settings: Settings, patience_seconds: float | None = None) -> aclosing[Client]:
    username, password = settings.elasticsearch_username, settings.elasticsearch_password
    api_key = settings.elasticsearch_api_key
    client = Client(
        settings.elasticsearch_url.get_secret_value(),
        ca_file=settings.elasticsearch_ca_file,
        login=(username, password.get_secret_value()) if username and password else None,
        api_key=api_key.get_secret_value() if api_key else None,
        timeout_seconds=settings.elasticsearch_timeout_seconds,
        patience_seconds=patience_seconds,
    )
    return aclosing(client)


@asynccontextmanager
async def open_store(settings: Settings, catalog: Path | None = None) -> AsyncIterator[Store]:
    """The embedded index of `catalog`, or else Elasticsearch, whose outages are waited out.

    Bad rows of the catalogue are reported at once, and raise `UserError` when the work is done.
    """
    if catalog:
        report = BadRowReport(catalog)
        yield EmbeddedStore(read_catalog(catalog, settings, report))
        report.raise_if_any()
    else:
        async with connect(settings) as client:
            yield await ElasticStore.open(
                client, settings.evidence_index, settings.evidence_sources
            )


def create_index(settings: Settings) -> None:
    """Creates our own index, unless the shop's are used: those are only checked."""

    async def create() -> None:
        async with connect(settings, COMMAND_PATIENCE_SECONDS) as client:
            if not settings.evidence_sources:
                await OwnIndex(client, settings.evidence_index).create()
            await ElasticStore.open(client, settings.evidence_index, settings.evidence_sources)

    asyncio.run(create())


def index_catalog(settings: Settings, catalog: Path, on_bad_row: OnBadRow) -> Counter[str]:
    """Applies the file to our own index, which is created if need be."""

    async def apply() -> Counter[str]:
        async with connect(settings, COMMAND_PATIENCE_SECONDS) as client:
            await OwnIndex(client, settings.evidence_index).create()
        async with connect(settings, _INDEXING_PATIENCE_SECONDS) as client:
            changes = counted(read_catalog(catalog, settings, on_bad_row), "Indexing")
            return await OwnIndex(client, settings.evidence_index).apply(changes)

    return asyncio.run(apply())
