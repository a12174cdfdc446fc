"""Every record ends as a verdict, a deletion or a dead letter, on a real broker."""

import base64
import hashlib
import os
from datetime import datetime

import pytest
from kafka import TopicPartition
from structlog.testing import capture_logs

from deploy.local.process import eventually
from retrieval.errors import RetrievalError
from tests.stream.support import (
    PATIENCE,
    POISON,
    ScriptedScorer,
    answer,
    configure,
    ids,
    producer,
    running,
    score_all,
    send,
)
from worker.errors import UserError
from worker.kafka.connection import connect
from worker.kafka.reading import read_topic
from worker.stream import watch

TRACE = ("traceparent", b"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")


def test_each_kind_of_record_gets_its_output_and_keeps_its_trace(sandbox):
    headers = [TRACE, ("authorization", b"not ours to pass on")]
    no_product, deletion = answer("b", product_id=None), b'{"answer_id": "c", "deleted": true}'
    send(
        sandbox, answer("a"), no_product, deletion, headers=headers, timestamp_ms=1_700_000_000_123
    )
    send(sandbox, None, key=b"d", headers=headers)
    run = score_all(sandbox)

    outputs = {output["answer_id"]: output for output in sandbox.outputs()}
    assert outputs.keys() == {"a", "c", "d"}
    assert outputs["a"]["source"] == "live"
    assert datetime.fromisoformat(outputs["a"]["event_time"]).timestamp() == 1_700_000_000.123
    assert outputs["c"]["deleted"] is outputs["d"]["deleted"] is True
    (letter,) = sandbox.outputs(dead=True)
    assert base64.b64decode(letter["value"]) == no_product
    assert (letter["partition"], letter["offset"], letter["cut"]) == (0, 1, False)
    assert "product_id" in letter["detail"]
    verdicts = list(read_topic(sandbox.settings, sandbox.settings.verdicts_topic))
    letters = list(read_topic(sandbox.settings, sandbox.settings.dead_letter_topic))
    assert {record.key for record in verdicts} == {b"a", b"c", b"d"}
    assert all(record.headers == [TRACE] for record in verdicts + letters)
    assert run.metric("amif_records_total", outcome="deletion") == 2
    assert run.metric("amif_verdicts_total", action="allow") == 1
    assert run.metric("amif_dead_letters_total", reason=letter["reason"]) == 1


def test_compressed_and_transactional_input_is_read_to_its_very_end(sandbox):
    topic, codecs = sandbox.settings.answers_topic, ["gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        with producer(sandbox, compression_type=codec) as client:
            client.send(topic, answer(codec, answer="Yes. " * 200)).get(PATIENCE)
    with producer(sandbox, transactional_id=topic) as client:
        client.init_transactions()
        for name in ("committed", "aborted", "committed later", "aborted last"):
            client.begin_transaction()
            client.send(topic, answer(name), partition=0).get(PATIENCE)
            client.abort_transaction() if "aborted" in name else client.commit_transaction()
    score_all(sandbox)  # Waits until the offsets have passed the last marker too.
    assert sorted(ids(sandbox)) == sorted([*codecs, "committed", "committed later"])


def test_a_compacted_topic_is_committed_across_its_gaps(sandbox):
    topic = sandbox.settings.answers_topic
    compaction = {
        "cleanup.policy": "compact",
        "segment.ms": "1",
        "min.cleanable.dirty.ratio": "0.01",
    }
    configure(sandbox, topic, compaction)
    send(sandbox, answer("first"), key=b"first")
    send(sandbox, *(answer("edited", revision=n) for n in range(20)), key=b"edited")
    send(sandbox, answer("last"), key=b"last")
    assert eventually(lambda: len(list(read_topic(sandbox.settings, topic))) == 3, PATIENCE, 1)
    score_all(sandbox)
    assert sorted(ids(sandbox)) == ["edited", "first", "last"]


def test_offsets_wait_for_scoring_and_reading_stops_meanwhile(sandbox):
    sandbox.variables["batch_size"] = "10"
    send(sandbox, *map(answer, range(200)))
    scorer = ScriptedScorer()
    scorer.open.clear()
    with running(sandbox, scorer) as run:
        assert eventually(lambda: run.metric("amif_lag_records") == 200, PATIENCE)
        assert eventually(lambda: run.metric("amif_oldest_batch_age_seconds") > 1, PATIENCE)
        assert (sandbox.left(), scorer.calls) == (200, 2)
        # Told to stop, it still finishes and commits the batches that it holds.
        run.worker.stopping.set()
        assert eventually(lambda: not run.worker.health.ready, PATIENCE)
        scorer.open.set()
    assert sandbox.left() == 200 - len(ids(sandbox)) < 200
    score_all(sandbox)
    assert sorted(map(int, ids(sandbox))) == list(range(200))


def test_offsets_stay_when_the_broker_refuses_a_verdict(sandbox):
    with pytest.raises(UserError, match="Kafka refused"), running(sandbox) as run:
        configure(sandbox, sandbox.settings.verdicts_topic, {"max.message.bytes": "100"})
        send(sandbox, answer("a"))
        run.exit.exception(PATIENCE)
    assert sandbox.left() == 1


def test_a_second_worker_takes_a_share_without_loss(sandbox):
    with running(sandbox) as first:
        send(sandbox, *map(answer, range(300)))
        with running(sandbox) as second:
            sent = 300
            while not second.metric("amif_records_total", outcome="verdict") and sent < 5000:
                send(sandbox, *map(answer, range(sent, sent + 20)), partition=sent // 20 % 2)
                sent += 20
        sandbox.wait_until_done(PATIENCE)
    assert first.metric("amif_records_total", outcome="verdict")
    assert second.metric("amif_records_total", outcome="verdict")
    assert set(map(int, ids(sandbox))) == set(range(sent))


def test_a_record_that_makes_scoring_raise_is_isolated(sandbox):
    send(sandbox, *(answer(n, answer=POISON if n in (3, 4, 17) else "Yes.") for n in range(30)))
    with capture_logs() as logs:
        score_all(sandbox)
    letters = list(sandbox.outputs(dead=True))
    assert sorted(letter["offset"] for letter in letters) == [3, 4, 17]
    assert {letter["reason"] for letter in letters} == {"scoring_failed"}
    assert set(map(int, ids(sandbox))) == set(range(30)) - {3, 4, 17}
    assert POISON not in f"{logs} {letters}"


def test_a_passing_fault_costs_no_record(sandbox):
    scorer = ScriptedScorer()
    scorer.fails = lambda _: scorer.calls == 1
    send(sandbox, answer("a"))
    with running(sandbox, scorer):
        sandbox.wait_until_done(PATIENCE)
    assert ids(sandbox) == ["a"]


def refuse_the_password(_submission):
    raise RetrievalError("the password was refused")


@pytest.mark.parametrize(
    ("fails", "message"),
    [
        (lambda _: True, "fails for every answer"),
        (lambda submission: submission.answer.product_id == "kettle", "in a row"),
        (refuse_the_password, "password was refused"),
    ],
)
def test_a_fault_that_hits_every_record_stops_the_worker(sandbox, fails, message):
    sandbox.variables["batch_wait_ms"] = "1000"
    scorer = ScriptedScorer()
    scorer.fails = fails
    send(sandbox, *map(answer, range(100)))
    with pytest.raises((UserError, RetrievalError), match=message), running(sandbox, scorer) as run:
        run.exit.exception(PATIENCE)
    assert (list(sandbox.outputs(dead=True)), sandbox.left()) == ([], 100)


def test_expired_records_are_reported(sandbox):
    send(sandbox, answer(0))
    score_all(sandbox)
    send(sandbox, *map(answer, range(1, 10)))
    with connect(sandbox.settings) as admin:
        admin.delete_records({TopicPartition(sandbox.settings.answers_topic, 0): 8})
    with capture_logs() as logs:
        run = score_all(sandbox)
    (report,) = (line for line in logs if line["event"] == "records_expired_unread")
    assert (report["log_level"], report["count"]) == ("error", 7)
    assert run.metric("amif_expired_records_total") == 7
    assert sorted(ids(sandbox)) == ["0", "8", "9"]


def test_no_output_is_too_large_for_its_topic(sandbox):
    for topic in (sandbox.settings.verdicts_topic, sandbox.settings.dead_letter_topic):
        configure(sandbox, topic, {"max.message.bytes": "10000"})
    junk = os.urandom(1_500_000)
    headers = [TRACE, ("baggage", b"x" * 20_000)]
    send(sandbox, junk, answer("long", answer="word " * 5000), answer("short"), headers=headers)
    score_all(sandbox)
    (letter,) = sandbox.outputs(dead=True)
    kept = base64.b64decode(letter["value"])
    assert letter["cut"] and len(kept) > 5000 and junk.startswith(kept)
    assert letter["value_sha256"] == hashlib.sha256(junk).hexdigest()
    texts = {verdict["answer_id"]: verdict["answer"] for verdict in sandbox.outputs()}
    assert texts == {"long": None, "short": "Yes, it is."}


def test_a_deleted_topic_stops_the_worker(sandbox, monkeypatch):
    monkeypatch.setattr(watch, "MISSING_TOPIC_SECONDS", 0)
    with pytest.raises(UserError, match="amif init"), running(sandbox) as run:
        with connect(sandbox.settings) as admin:
            admin.delete_topics([sandbox.settings.dead_letter_topic])
        run.exit.exception(PATIENCE)
