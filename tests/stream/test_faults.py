"""The short form of the fault run, with real workers and servers of its own."""

import signal

import pytest

from benchmarks.labelled_rows import read_records
from benchmarks.stream.faults import (
    EARLY_ACK_WORKER,
    FAULTS,
    FaultRun,
    fault_sandbox,
    private_cluster,
)
from benchmarks.stream.traffic import Traffic
from deploy.local.demo import EXAMPLES
from deploy.local.process import eventually
from deploy.local.sandbox import open_sandbox
from model.runtime import TOLERANCE
from tests.stream.support import PATIENCE, ScriptedScorer, answer, running, send
from worker.kafka.topics import create_topics
from worker.stream import worker


@pytest.fixture(scope="module")
def cluster():
    with private_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def traffic():
    return Traffic([EXAMPLES / "answers.jsonl"], read_records(EXAMPLES / "catalog.jsonl"))


def test_nothing_is_lost_whatever_fails(cluster, traffic):
    with fault_sandbox(cluster) as sandbox:
        run = FaultRun(cluster, sandbox, traffic, seed=1, outage_seconds=1)
        result = run.run(2800, FAULTS, rounds=1)
    assert result.passes(TOLERANCE["fp32"]), result
    assert len(run.bad) == 28


def test_the_check_catches_a_worker_that_acknowledges_early(cluster, traffic):
    with fault_sandbox(cluster) as sandbox:
        run = FaultRun(
            cluster, sandbox, traffic, seed=1, outage_seconds=1, program=EARLY_ACK_WORKER
        )
        result = run.run(300, ["kill_worker"], rounds=1)
    assert result.lost > 0
    assert not result.passes(TOLERANCE["fp32"])


def test_a_worker_stops_cleanly_with_the_broker_gone_and_commits_nothing_unconfirmed(
    cluster, monkeypatch
):
    monkeypatch.setattr(worker, "DRAIN_SECONDS", 1)
    scorer = ScriptedScorer()
    with open_sandbox(kafka_servers=cluster.kafka.address) as sandbox:
        create_topics(sandbox.settings)
        with running(sandbox, scorer):
            send(sandbox, answer("confirmed"))
            sandbox.wait_until_done(PATIENCE)
            scorer.open.clear()
            send(sandbox, answer("held"))
            assert eventually(lambda: scorer.calls == 2, PATIENCE)
            cluster.kafka.stop(signal.SIGKILL)
            scorer.open.set()
        cluster.kafka.start()
        assert sandbox.left() == 1
