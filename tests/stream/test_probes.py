from urllib.error import HTTPError

import pytest

from deploy.local.process import eventually
from deploy.local.sandbox import LOOPBACK
from tests.stream.support import PATIENCE, ScriptedScorer, answer, running, send
from worker.errors import UserError
from worker.settings.kafka import KafkaSettings
from worker.stream import probes
from worker.stream.metrics import Metrics
from worker.stream.probes import Health, serve_probes


def status(port: int, path: str) -> int:
    try:
        return LOOPBACK.open(f"http://127.0.0.1:{port}{path}").status
    except HTTPError as error:
        return error.code


def test_two_workers_find_a_port_each_unless_told_to_share_one():
    registry = Metrics("live").registry
    with (
        serve_probes(KafkaSettings(), Health(), registry) as first,
        serve_probes(KafkaSettings(), Health(), registry) as second,
    ):
        assert first != second
        paths = ("/metrics", "/healthz", "/readyz", "/other")
        assert [status(second, path) for path in paths] == [200, 200, 503, 404]
        taken = serve_probes(KafkaSettings(metrics_port=first), Health(), registry)
        with pytest.raises(UserError, match="AMIF_METRICS_PORT"), taken:
            pass


def test_liveness_fails_on_hung_scoring_but_not_on_an_outage(sandbox, monkeypatch):
    monkeypatch.setattr(probes, "STUCK_SECONDS", 1)
    scorer = ScriptedScorer()
    scorer.open.clear()
    send(sandbox, answer("a"))
    with (
        running(sandbox, scorer) as run,
        serve_probes(sandbox.settings, run.worker.health, run.worker.metrics.registry) as port,
    ):
        assert eventually(lambda: scorer.calls and status(port, "/healthz") == 503, PATIENCE)
        assert status(port, "/readyz") == 200
        scorer.stats.awaiting_store = 1
        assert eventually(lambda: status(port, "/healthz") == 200, PATIENCE)
        assert sandbox.left() == 1
        scorer.open.set()
