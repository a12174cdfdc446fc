"""Searches through a TLS proxy that asks for credentials and spoils replies."""

import asyncio
import base64
from contextlib import aclosing

import pytest
from aiohttp import web
from structlog.testing import capture_logs

from deploy.local.process import free_port
from retrieval.client import Client
from retrieval.errors import RetrievalError
from retrieval.own_index import OwnIndex
from retrieval.records import Document
from retrieval.store import Search
from worker.evidence import open_store
from worker.settings import Settings

DOCUMENT = Document("1", "p", "review", "It folds flat.")
SEARCHES = [Search("p", "fold"), Search("q", "fold")]
FOUND = [[DOCUMENT], []]


@pytest.fixture
async def settings(client, index, proxy):
    own = OwnIndex(client, index)
    await own.create()
    await own.apply([DOCUMENT])
    base = {"elasticsearch_url": proxy.url, "elasticsearch_ca_file": proxy.ca_file}
    return lambda **changes: Settings(evidence_index=index, **base | changes)


def emptied(**changes):
    def fault(reply):
        reply["responses"][1] |= {"hits": {"hits": []}} | changes
        return reply

    return fault


async def test_failed_and_partial_searches_are_retried_and_logged_once(settings, proxy):
    faults = [
        lambda _: web.Response(status=503, text="<html>Service Unavailable</html>"),
        lambda _: web.Response(text="<html>Down for maintenance</html>"),
        lambda reply: {"responses": reply["responses"][:1]},
        emptied(timed_out=True),
        emptied(_shards={"total": 2, "successful": 1, "failed": 1}),
        emptied(_shards={"total": 2, "successful": 1, "failed": 0}),
        emptied(status=429, error={"type": "es_rejected_execution_exception"}),
    ]
    async with open_store(settings()) as store:
        for fault in faults:
            proxy.faults, proxy.paths = [fault, fault], []
            with capture_logs() as logs:
                assert await store.search(SEARCHES) == FOUND
            assert proxy.paths == ["/search/_msearch"] * 3
            assert [log["event"] for log in logs] == ["elasticsearch_unavailable"]


async def test_a_frozen_server_is_asked_again(settings, proxy):
    async with open_store(settings(elasticsearch_timeout_seconds=1)) as store:
        proxy.faults = [lambda _: asyncio.Event().wait()]
        assert await store.search(SEARCHES) == FOUND


async def test_a_closed_index_is_waited_for(settings, proxy, client, index):
    async with open_store(settings()) as store:
        await client.call("POST", f"/{index}/_close")

        async def reopen(reply):
            await client.call("POST", f"/{index}/_open")
            return reply

        proxy.faults = [reopen]
        assert await store.search(SEARCHES) == FOUND


async def test_a_busy_server_loses_no_document_of_a_bulk(settings, proxy, index):
    refused = {"index": {"status": 429, "error": {"type": "es_rejected_execution_exception"}}}
    proxy.faults = [lambda _: {"items": [refused]}]
    async with aclosing(Client(proxy.url, ca_file=proxy.ca_file)) as client:
        assert await OwnIndex(client, index).apply([DOCUMENT]) == {"updated": 1}
    assert proxy.paths.count(f"/search/{index}/_bulk") == 2


async def test_a_command_gives_up_on_a_server_that_is_not_there():
    url = f"http://me:hunter2@127.0.0.1:{free_port()}"
    async with aclosing(Client(url, patience_seconds=0)) as client:
        with pytest.raises(RetrievalError, match="not available") as caught:
            await client.call("GET", "/")
    assert "hunter2" not in str(caught.value)


async def test_a_password_or_an_api_key_is_sent_and_a_wrong_one_is_an_error(settings, proxy):
    basic = "Basic " + base64.b64encode(b"me:hunter@2").decode()
    for authorization, credentials in [
        (basic, {"elasticsearch_username": "me", "elasticsearch_password": "hunter@2"}),
        (basic, {"elasticsearch_url": proxy.url.replace("//", "//me:hunter%402@")}),
        ("ApiKey hunter2", {"elasticsearch_api_key": "hunter2"}),
    ]:
        proxy.authorization = authorization
        async with open_store(settings(**credentials)) as store:
            assert await store.search(SEARCHES) == FOUND
            proxy.authorization = "rotated"
            with pytest.raises(RetrievalError, match="refused the credentials") as caught:
                await store.search(SEARCHES)
        assert "hunter" not in str(caught.value) + store.identity


async def test_a_certificate_is_verified_by_default_and_so_is_its_name(settings, proxy):
    other_name = proxy.url.replace("127.0.0.1", "localhost")
    for changes in [{"elasticsearch_ca_file": None}, {"elasticsearch_url": other_name}]:
        with pytest.raises(RetrievalError, match="could not be verified"):
            async with open_store(settings(**changes)):
                pass
    assert proxy.paths == []
