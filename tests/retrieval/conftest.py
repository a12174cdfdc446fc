import asyncio
import os
import ssl
import uuid
from contextlib import aclosing

import aiohttp
import pytest
import trustme
from aiohttp import web

from model.text.vectors import WordVectors
from retrieval.client import Client


@pytest.fixture(scope="session")
def embed():
    return WordVectors.load().embed


@pytest.fixture(scope="session")
def server_url(request):
    """The local OpenSearch, unless TEST_ELASTICSEARCH_URL names another server to try."""
    return os.environ.get("TEST_ELASTICSEARCH_URL") or request.getfixturevalue("elasticsearch_url")


@pytest.fixture
async def client(server_url):
    async with aclosing(Client(server_url, patience_seconds=60)) as client:
        yield client


@pytest.fixture
async def index(client):
    """A name that is free. Every index that starts with it is deleted afterwards."""
    name = f"test-{uuid.uuid4().hex}"
    yield name
    for created in await client.call("GET", f"/{name}*/_alias"):
        await client.call("DELETE", f"/{created}")


class Proxy:
    """TLS and credentials in front of the real server, and faults that it cannot be made to show.

    Each of `faults` replaces one reply: it takes the real one's JSON and returns what to send.
    """

    def __init__(self, upstream):
        self.upstream = upstream
        self.authorization = None
        self.faults = []
        self.paths = []

    async def forward(self, request):
        self.paths.append(request.path)
        if request.headers.get("authorization") != self.authorization:
            return web.Response(status=401, text="Unauthorized")
        async with aiohttp.request(
            request.method,
            self.upstream + request.raw_path.removeprefix("/search"),
            data=await request.read(),
            headers={"content-type": request.content_type},
        ) as response:
            reply = await response.json()
        if self.faults:
            reply = self.faults.pop(0)(reply)
        if asyncio.iscoroutine(reply):
            reply = await reply
        if isinstance(reply, web.Response):
            return reply
        return web.json_response(reply, status=response.status)


@pytest.fixture
async def proxy(server_url, tmp_path):
    proxy, authority = Proxy(server_url), trustme.CA()
    proxy.ca_file = tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(proxy.ca_file)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    runner = web.ServerRunner(web.Server(proxy.forward, handler_cancellation=True))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
    proxy.url = f"https://127.0.0.1:{runner.addresses[0][1]}/search"
    yield proxy
    await runner.cleanup()
