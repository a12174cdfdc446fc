import json
import subprocess
import time
from datetime import UTC, datetime
from itertools import permutations

from kafka import TopicPartition

from deploy.local.process import eventually
from deploy.local.sandbox import AMIF
from examples.consumer import apply
from tests.stream.support import PATIENCE, ScriptedScorer, answer, ids, running, score_all, send
from worker.kafka.connection import connect
from worker.kafka.reading import read_topic
from worker.stream.watch import Backlog

HOUR_MS = 3_600_000


def write(sandbox, *rows: bytes):
    path = sandbox.folder / "history.jsonl"
    path.write_bytes(b"\n".join(rows))
    return path


def queued(sandbox):
    return list(read_topic(sandbox.settings, sandbox.settings.replay_topic))


def iso(timestamp_ms: int) -> str:
    return datetime.fromtimestamp(timestamp_ms / 1000, UTC).isoformat()


def test_a_file_is_filtered_and_one_question_lands_on_one_partition(sandbox):
    rows = [
        answer(n, product_id=f"p{n % 3}", question=f"Is it {n % 10}?", category="Tea")
        for n in range(90)
    ]
    history = write(sandbox, *rows, answer("other", product_id="p0", category="Toys"))
    command = ["replay", history, "--product", "p0", "--product", "p1", "--category", "tea"]
    assert "60 of 91 would be sent" in sandbox.amif(*command, "--dry-run").stdout
    assert queued(sandbox) == []
    sandbox.amif(*command)
    rows = [(json.loads(record.value), record.partition) for record in queued(sandbox)]
    places = {(row["product_id"], row["question"], partition) for row, partition in rows}
    assert (len(rows), len(places), {place[2] for place in places}) == (60, 20, {0, 1})
    status = json.loads(sandbox.amif("replay", "status", "--json").stdout)
    assert (status["done"], status["left"], status["seconds_remaining"]) == (0, 60, None)
    score_all(sandbox, replay=True)
    assert {verdict["source"] for verdict in sandbox.outputs()} == {"replay"}
    assert "done       60\nleft       0" in sandbox.amif("replay", "status").stdout


def test_a_killed_replay_resumes_and_skips_nothing(sandbox):
    history = write(sandbox, *map(answer, range(2000)))
    command = [*AMIF, "replay", history, "--rate", "10"]
    with subprocess.Popen(command, env=sandbox.environment) as slow:
        assert eventually(lambda: len(queued(sandbox)) > 15, PATIENCE)
        slow.kill()
    before = len(queued(sandbox))
    assert before < 2000
    assert "resumed" in sandbox.amif("replay", history).stdout
    sent = [json.loads(record.value)["answer_id"] for record in queued(sandbox)]
    assert set(sent) == set(range(2000))
    assert len(sent) < 2000 + before
    assert not list(sandbox.folder.glob("amif-worker/*"))


def test_old_versions_never_override_an_edit_or_revive_a_deletion(sandbox):
    now = int(time.time() * 1000)
    old = [answer("revised", revision=1), answer("edited"), answer("deleted")]
    new = [answer("revised", revision=2, answer="New."), answer("edited", answer="New.")]
    send(sandbox, answer("too early"), timestamp_ms=now - 9 * HOUR_MS)
    send(sandbox, *old, timestamp_ms=now - 5 * HOUR_MS)
    send(sandbox, *new, timestamp_ms=now - HOUR_MS)
    send(sandbox, None, key=b"deleted")
    send(sandbox, answer("quick"), answer("quick", answer="New."), timestamp_ms=now)
    send(sandbox, answer("stamped out of order"), timestamp_ms=now - 5 * HOUR_MS)
    score_all(sandbox)

    since, until = iso(now - 6 * HOUR_MS), iso(now - 4 * HOUR_MS)
    assert "4 of 4 sent" in sandbox.amif("replay", "--since", since, "--until", until).stdout
    sandbox.amif("replay", write(sandbox, *old))
    assert all(record.timestamp >= now for record in queued(sandbox))
    score_all(sandbox, replay=True)

    outputs = list(sandbox.outputs())
    for name, count in {"revised": 4, "edited": 4, "deleted": 4, "quick": 2}.items():
        versions = [output for output in outputs if output["answer_id"] == name]
        assert len(versions) == count
        for order in permutations(versions):
            current = {}
            for output in order:
                apply(current, output)
            assert current[name].get("answer") == (None if name == "deleted" else "New.")


def test_a_tombstone_is_replayed_and_an_expired_start_is_reported(sandbox):
    send(sandbox, answer("expired"), None, key=b"gone")
    with connect(sandbox.settings) as admin:
        admin.delete_records({TopicPartition(sandbox.settings.answers_topic, 0): 1})
    result = sandbox.amif("replay", "--since", "2020-01-01", "--product", "kettle")
    assert "range_may_have_expired" in result.stderr
    score_all(sandbox, replay=True)
    assert [(output["answer_id"], output["deleted"]) for output in sandbox.outputs()] == [
        ("gone", True)
    ]


def test_the_replay_worker_yields_while_the_live_group_is_behind(sandbox):
    sandbox.variables["batch_size"] = "10"
    stuck = ScriptedScorer()
    stuck.open.clear()
    send(sandbox, answer("live"))
    with running(sandbox, stuck), running(sandbox, replay=True) as replay:
        assert eventually(lambda: replay.metric("amif_yielding"), PATIENCE)
        send(sandbox, *map(answer, range(100)), replay=True)
        # It may have been waiting for one batch already.
        assert not eventually(lambda: sandbox.left(replay=True) < 90, 2)
        stuck.open.set()
        sandbox.wait_until_done(PATIENCE, replay=True)
    assert len(ids(sandbox)) == 101


def test_a_group_that_keeps_up_is_not_behind_however_busy():
    backlog = Backlog(seconds=1)
    for tick in range(20):
        assert not backlog.is_behind(tick / 4, {"p": 1000 * tick}, {"p": 1000 * (tick + 2)})
    assert backlog.is_behind(7, {"p": 20_999}, {"p": 21_000})
