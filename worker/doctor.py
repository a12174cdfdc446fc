"""The checks of `amif doctor`. Each one goes through the code that a worker would use."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from redis.exceptions import AuthenticationError, RedisError

from model.errors import ModelError
from retrieval.client import Rejected
from retrieval.elastic import ElasticStore
from retrieval.errors import RetrievalError
from retrieval.source_checks import count_documents
from retrieval.store import Search
from worker.errors import UserError
from worker.evidence import connect
from worker.kafka.topics import check_topics, topic_names
from worker.scoring.factory import connect_redis, load_judge
from worker.settings import Settings


class Finding(NamedTuple):
    status: Literal["ok", "warning", "failed"]
    message: str


def examine(settings: Settings) -> Iterator[tuple[str, Finding]]:
    """Every check runs, whatever the ones before it found."""
    checks: dict[str, Callable[[], list[Finding]]] = {
        "Kafka": lambda: check_kafka(settings),
        "Elasticsearch": lambda: asyncio.run(check_elasticsearch(settings)),
        "Redis": lambda: asyncio.run(check_redis(settings)),
        "model": lambda: check_model(settings),
    }
    for subject, check in checks.items():
        try:
            findings = check()
        except (UserError, RetrievalError, ModelError, Rejected) as error:
            findings = [Finding("failed", str(error))]
        yield from ((subject, finding) for finding in findings)


def check_kafka(settings: Settings) -> list[Finding]:
    warnings = [Finding("warning", warning) for warning in check_topics(settings)]
    where = f"{settings.kafka_servers} ({settings.kafka_protocol})"
    return [Finding("ok", f"{where} has {', '.join(topic_names(settings))}"), *warnings]


async def check_elasticsearch(settings: Settings) -> list[Finding]:
    sources = settings.evidence_sources
    indexes = [(source.index, source.filter) for source in sources]
    mend = "check AMIF_EVIDENCE_SOURCES" if sources else "run `amif index CATALOG`"
    findings = []
    async with connect(settings, patience_seconds=0) as client:
        store = await ElasticStore.open(client, settings.evidence_index, sources)
        await store.search([Search("0", "probe")])
        for index, query in indexes or [(settings.evidence_index, None)]:
            if count := await count_documents(client, index, query):
                findings.append(Finding("ok", f"{client.address}/{index}: {count:,} documents"))
            else:
                findings.append(Finding("warning", f"index {index} is empty: {mend}"))
    return findings


async def check_redis(settings: Settings) -> list[Finding]:
    if not settings.redis_url.get_secret_value():
        return [Finding("ok", "not used: each worker caches in its own memory")]
    try:
        async with connect_redis(settings) as redis:
            # A write, because a replica or a full server answers a ping and caches nothing.
            await redis.set("amif:doctor", b"", ex=1)
    except AuthenticationError:
        problem = "the password is missing or wrong: check AMIF_REDIS_URL"
    except (RedisError, OSError) as error:
        problem = (
            f"{str(error).rstrip('.')}. Check AMIF_REDIS_URL and AMIF_REDIS_CA_FILE, "
            "or set AMIF_REDIS_URL empty to do without"
        )
    else:
        return [Finding("ok", "accepts writes")]
    return [Finding("failed", f"{problem}. Workers would score on, without a cache")]


def check_model(settings: Settings) -> list[Finding]:
    judge = load_judge(settings)
    runtime = judge.inference.runtime
    place = f"{runtime.device} in {runtime.precision}"
    return [Finding("ok", f"{judge.name}, profile {settings.profile}, runs on {place}")]
