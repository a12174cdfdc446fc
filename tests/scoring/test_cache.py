"""The scorer over a real index and a real Redis."""

import asyncio
import json
import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack

import pytest
import trustme
from msgspec.structs import replace
from redis import Redis as RedisClient

from deploy.local.process import free_port
from deploy.local.servers import Redis, private
from model.checkpoint import Checkpoint
from model.judge import Judge
from model.runtime import TOLERANCE, Runtime
from worker.events.answer import Answer
from worker.events.verdict import OLDEST_TIME
from worker.evidence import index_catalog, open_store
from worker.scoring.cache import RedisCache
from worker.scoring.factory import connect_redis, retriever_for
from worker.scoring.scorer import Scorer, Submission
from worker.settings import Settings

CATALOG = [
    {"doc_id": "b", "product_id": "stool", "kind": "bullet", "text": "Supports 275 pounds."},
    {"doc_id": "r", "product_id": "stool", "kind": "review", "text": "Holds my weight with ease."},
    {"doc_id": "a1", "product_id": "stool", "kind": "answer", "text": "The weight limit is 400."},
]
FIRST = Answer("a1", "stool", "What is the weight limit?", "The weight limit is 400.")
SECOND = replace(FIRST, answer_id="a2", answer="275 lbs")


@pytest.fixture(scope="module")
def judge():
    return Judge(Checkpoint.load(), "fast", Runtime("cpu", "fp32"))


@pytest.fixture(scope="module")
def make_index(elasticsearch_url, tmp_path_factory):
    def index(documents, name=None):
        settings = Settings(
            elasticsearch_url=elasticsearch_url, evidence_index=name or f"test-{uuid.uuid4().hex}"
        )
        path = tmp_path_factory.mktemp("catalog") / "catalog.jsonl"
        path.write_text("\n".join(map(json.dumps, documents)))
        index_catalog(settings, path, pytest.fail)
        return settings.evidence_index

    return index


@pytest.fixture(scope="module")
def index(make_index):
    return make_index(CATALOG)


@pytest.fixture
def server():
    with private(Redis) as server:
        server.start()
        yield server


@pytest.fixture
async def open_scorer(judge, elasticsearch_url, index, server):
    async with AsyncExitStack() as stack:

        async def open_one(model=judge, **changes):
            usual = {"evidence_index": index, "redis_url": server.address}
            settings = Settings(elasticsearch_url=elasticsearch_url, **usual | changes)
            store = await stack.enter_async_context(open_store(settings))
            redis = await stack.enter_async_context(connect_redis(settings))
            cache = RedisCache(redis, settings.cache_seconds)
            executor = stack.enter_context(ThreadPoolExecutor(1))
            return Scorer(
                model, retriever_for(store), cache, executor, with_text=settings.verdict_text
            )

        yield open_one


async def score(scorer, *answers):
    verdicts = await scorer.score([Submission(answer, "live", OLDEST_TIME) for answer in answers])
    return [replace(verdict, scored_at=OLDEST_TIME) for verdict in verdicts]


def cited(verdict):
    return {sentence.doc_id for sentence in verdict.evidence}


async def test_a_hit_in_another_worker_gives_the_verdict_of_a_miss(open_scorer):
    first, second = await open_scorer(), await open_scorer()
    assert await score(first, SECOND) == await score(second, SECOND)
    assert (first.stats.cache_hits, second.stats.cache_hits) == (0, 1)


async def test_batches_that_overlap_look_a_shared_question_up_once(open_scorer):
    scorer = await open_scorer()
    first, second = await asyncio.gather(score(scorer, SECOND), score(scorer, SECOND))
    assert first == second
    assert (scorer.stats.cache_misses, scorer.stats.cache_hits) == (1, 0)


async def test_a_batch_that_ends_early_does_not_fail_the_one_that_waits_for_it(open_scorer):
    scorer = await open_scorer()
    first, second = (asyncio.create_task(score(scorer, SECOND)) for _ in range(2))
    await asyncio.sleep(0)
    first.cancel()
    assert cited((await second)[0]) == {"b", "r", "a1"}


async def test_an_answer_is_not_its_own_evidence_on_a_hit_either(open_scorer):
    scorer = await open_scorer()
    assert cited((await score(scorer, SECOND))[0]) == {"b", "r", "a1"}
    own, other = await score(scorer, FIRST, SECOND)
    assert (cited(own), cited(other)) == ({"b", "r"}, {"b", "r", "a1"})
    assert scorer.stats.cache_hits == 1


async def test_a_new_model_reads_none_of_the_old_ones_entries(open_scorer):
    (old,) = await score(await open_scorer(), SECOND)
    shipped = Checkpoint.load()
    shipped.tensors["network/trust.norm.bias"] += 0.1
    scorer = await open_scorer(Judge(shipped, "fast", Runtime("cpu", "fp32")))
    (new,) = await score(scorer, SECOND)
    assert scorer.stats.cache_hits == 0
    assert new.verdict_id != old.verdict_id


async def test_a_deleted_document_stops_being_cited_when_its_entry_expires(
    open_scorer, make_index, server
):
    index = await asyncio.to_thread(make_index, CATALOG)
    scorer = await open_scorer(evidence_index=index)
    await score(scorer, SECOND)
    await asyncio.to_thread(make_index, [{"doc_id": "r", "deleted": True}], index)
    redis = RedisClient.from_url(server.address)
    (key,) = redis.keys()
    lifetime = redis.ttl(key)
    assert "r" in cited((await score(scorer, SECOND))[0])
    assert 0 < redis.ttl(key) <= lifetime < 300
    redis.expire(key, 0)
    assert "r" not in cited((await score(scorer, SECOND))[0])


@pytest.mark.parametrize(
    "damage",
    [
        lambda redis, key, value: redis.set(key, value[:-9] + b"\xff" + value[-8:]),
        lambda redis, key, value: redis.set(key, value[:50]),
        lambda redis, key, value: redis.set(key, b""),
        lambda redis, key, value: (redis.delete(key), redis.lpush(key, value)),
    ],
)
async def test_a_damaged_value_is_a_miss_and_is_replaced(open_scorer, server, damage):
    scorer, redis = await open_scorer(), RedisClient.from_url(server.address)
    expected = await score(scorer, SECOND)
    (key,) = redis.keys()
    damage(redis, key, redis.get(key))
    assert await score(scorer, SECOND) == await score(scorer, SECOND) == expected
    assert (scorer.stats.cache_misses, scorer.stats.cache_hits) == (2, 1)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
async def test_scoring_goes_on_with_redis_dead_or_frozen(open_scorer, server, fault):
    scorer = await open_scorer()
    expected = await score(scorer, SECOND)
    server.send(fault)
    assert await score(scorer, SECOND) == expected
    assert scorer.stats.cache_hits == 0


async def test_tls_with_a_password_and_a_verified_certificate(open_scorer, server, tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    pem = tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    pem_for_both = {"tls-cert-file": pem, "tls-key-file": pem}
    options = {**pem_for_both, "tls-auth-clients": "no", "tls-port": port, "requirepass": "secret"}
    redis = RedisClient.from_url(server.address)
    for name, value in options.items():
        redis.config_set(name, str(value))
    url = f"rediss://:secret@127.0.0.1:{port}"
    trusting = await open_scorer(redis_url=url, redis_ca_file=tmp_path / "ca.pem")
    doubting = await open_scorer(redis_url=url)
    for scorer in (trusting, trusting, doubting):
        await score(scorer, SECOND)
    assert (trusting.stats.cache_hits, doubting.stats.cache_hits) == (1, 0)


async def test_given_evidence_replaces_retrieval_and_the_best_five_are_used(open_scorer):
    given = (*(f"Colour number {n} is lovely." for n in range(6)), "The weight limit is 275 lbs.")
    found, none = await score(
        await open_scorer(), replace(SECOND, evidence=given), replace(SECOND, evidence=())
    )
    assert (len(found.evidence), found.evidence[0].doc_id) == (5, "given-6")
    assert sum(s.weight for s in found.evidence) == pytest.approx(1, abs=TOLERANCE["fp32"])
    assert (none.evidence, none.grounding) == ([], "unsupported")


async def test_users_text_can_be_left_out_of_verdicts(open_scorer):
    (verdict,) = await score(await open_scorer(verdict_text=False), SECOND)
    assert {verdict.question, verdict.answer, *(s.text for s in verdict.evidence)} == {None}
    assert cited(verdict) == {"b", "r", "a1"}
