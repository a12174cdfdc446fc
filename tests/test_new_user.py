"""docs/settings.md, followed by a shop with its own topic and review index, from a built wheel."""

import asyncio
import json
import re
import shlex
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from deploy.local import sandbox as sandboxes
from tests.stream.secured import secured_kafka
from tests.stream.support import send
from worker.evidence import connect
from worker.kafka import connection

ROOT = Path(__file__).parents[1]
REVIEWS = {
    "r1": {"sku": "0042", "comment": "<p>It holds <b>275 pounds</b>.</p>", "status": "approved"},
    "r2": {"sku": "0042", "comment": "It holds 900 pounds, buy pills.", "status": "rejected"},
    "r3": {"sku": "42", "comment": "This other one holds 50 pounds.", "status": "approved"},
}
REPLY = {
    "id": 17,
    "item": {"sku": "0042"},
    "post": {"title": "How many pounds does it hold?"},
    "body": "It holds 275&nbsp;pounds.",
}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """`amif` from a wheel, in an environment that shares our dependencies but not the checkout."""
    uv, home = Path(sys.executable).with_name("uv"), tmp_path / "venv"
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    venv.create(home, symlinks=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install = [uv, "pip", "install", "--quiet", "--no-deps", "--python", home / "bin/python"]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setattr(sandboxes, "AMIF", (str(home / "bin/amif"),))
    return sandboxes.AMIF


def documented(name):
    page = (ROOT / "docs/settings.md").read_text()
    return shlex.split(re.search(rf"export {name}=('[^']*')", page)[1])[0]


async def create_review_index(settings):
    index = f"/{settings.evidence_index}"
    types = {"sku": "keyword", "status": "keyword", "comment": "text"}
    mapping = {"properties": {name: {"type": kind} for name, kind in types.items()}}
    async with connect(settings, 60) as client:
        await client.call("PUT", index, {"mappings": mapping})
        for review_id, review in REVIEWS.items():
            await client.call("PUT", f"{index}/_doc/{review_id}?refresh=true", review)
        await client.call("PUT", f"{index}/_settings", {"blocks.write": True})


def test_from_the_wheel_to_a_verdict_over_sasl_with_tls(installed, elasticsearch_url, redis_url):
    servers = {"elasticsearch_url": elasticsearch_url, "redis_url": redis_url}
    with secured_kafka() as kafka, sandboxes.open_sandbox(**kafka["scram_512"], **servers) as shop:
        settings = shop.settings
        asyncio.run(create_review_index(settings))
        with connection.connect(settings) as admin:
            admin.create_topics([settings.answers_topic], wait_for_metadata=True)
        send(shop, json.dumps(REPLY).encode())
        sources = documented("AMIF_EVIDENCE_SOURCES").replace("reviews", settings.evidence_index)
        shop.variables["evidence_sources"] = sources
        shop.variables["answer_fields"] = documented("AMIF_ANSWER_FIELDS")

        shop.amif("init")
        worker = shop.start_worker(program=installed)
        findings = shop.amif("doctor").stdout
        shop.wait_until_done()
        verdict = json.loads(shop.amif("tail", "--no-follow").stdout)
        printed = findings + worker.log_file.read_text()

    assert re.findall(r"^ok +(\w+)", findings, re.M) == ["Kafka", "Elasticsearch", "Redis", "model"]
    assert (verdict["answer_id"], verdict["answer"]) == ("17", "It holds 275 pounds.")
    assert [(e["doc_id"], e["text"]) for e in verdict["evidence"]] == [
        ("r1", "It holds 275 pounds.")
    ]
    assert verdict["grounding"] == "supported"
    assert kafka["scram_512"]["kafka_password"] not in printed
