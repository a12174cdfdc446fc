import asyncio

import pytest
from typer.testing import CliRunner

from deploy.local.process import free_port
from deploy.local.sandbox import open_sandbox
from deploy.local.servers import Redis, private
from worker.cli.main import app
from worker.doctor import check_elasticsearch, check_redis, examine
from worker.errors import UserError
from worker.evidence import create_index
from worker.settings import Settings


def test_every_fault_is_reported_with_its_remedy_and_without_secrets(tmp_path, monkeypatch):
    monkeypatch.setattr("worker.logs.configure_logging", lambda: None)
    nobody = f"127.0.0.1:{free_port()}"
    environment = {
        "AMIF_KAFKA_SERVERS": nobody,
        "AMIF_ELASTICSEARCH_URL": f"http://me:hunter2@{nobody}",
        "AMIF_REDIS_URL": f"redis://:hunter2@{nobody}",
        "AMIF_MODEL": str(tmp_path),
    }
    result = CliRunner().invoke(app, ["doctor"], env=environment)
    with pytest.raises(UserError, match="not ready: Kafka, Elasticsearch, Redis, model"):
        raise result.exception
    for line, remedy in zip(result.stdout.splitlines(), [*environment][:3], strict=False):
        assert line.startswith("failed") and remedy in line
    assert "hunter2" not in result.output


def test_servers_that_are_up_but_not_set_up(kafka_servers, elasticsearch_url):
    servers = {"kafka_servers": kafka_servers, "elasticsearch_url": elasticsearch_url}
    with open_sandbox(**servers, redis_url="", device="cuda:99") as sandbox:
        findings = dict(examine(sandbox.settings))
        create_index(sandbox.settings)
        (empty,) = asyncio.run(check_elasticsearch(sandbox.settings))
    assert [finding.status for finding in findings.values()] == ["failed", "failed", "ok", "failed"]
    assert "run `amif init`" in findings["Kafka"].message
    assert "run `amif index" in findings["Elasticsearch"].message
    assert "no device cuda:99" in findings["model"].message
    assert empty.status == "warning" and "is empty" in empty.message


async def test_a_wrong_redis_password_is_named():
    with private(Redis) as redis:
        redis.arguments, redis.expected_reply = ["--requirepass", "right"], b"NOAUTH"
        redis.start()
        right, wrong = (redis.address.replace("//", f"//:{word}@") for word in ("right", "wrong"))
        (accepted,) = await check_redis(Settings(redis_url=right))
        (refused,) = await check_redis(Settings(redis_url=wrong))
    assert accepted.status == "ok"
    assert refused.status == "failed" and "password" in refused.message
