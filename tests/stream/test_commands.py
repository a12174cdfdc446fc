import base64
import json

import pytest

from deploy.local.process import free_port
from tests.stream.support import POISON, ScriptedScorer, answer, configure, running, score_all, send
from worker.cli.console import show_output
from worker.errors import UserError
from worker.kafka.connection import connect
from worker.kafka.reading import read_topic
from worker.kafka.topics import check_topics, create_topics, describe_topic, durability


def test_topics_are_created_safe_and_once(sandbox):
    assert all(line.endswith("exists") for line in create_topics(sandbox.settings))
    assert check_topics(sandbox.settings) == []
    with connect(sandbox.settings) as admin:
        verdicts = describe_topic(admin, sandbox.settings.verdicts_topic)
    assert (len(verdicts.partitions), verdicts.config["retention.ms"]) == (2, "1209600000")
    assert [durability(brokers) for brokers in (1, 2, 3, 9)] == [(1, 1), (2, 1), (3, 2), (3, 2)]


def test_unsafe_and_missing_topics_are_named(sandbox):
    configure(sandbox, sandbox.settings.verdicts_topic, {"cleanup.policy": "compact"})
    configure(sandbox, sandbox.settings.answers_topic, {"retention.ms": "3600000"})
    short, compacted = check_topics(sandbox.settings)
    assert "retention.ms" in short and "compacted" in compacted
    with pytest.raises(UserError, match="topic absent-here does not exist: run `amif init`"):
        check_topics(sandbox.settings, ["absent-here"])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["tail"], "make up"),
        (["replay"], "either a file, or a time range"),
        (["replay", "--since", "yesterday"], "2026-03-01"),
    ],
)
def test_mistakes_get_advice_and_no_traceback(sandbox, monkeypatch, command, message):
    with monkeypatch.context() as patch:
        patch.setitem(sandbox.variables, "kafka_servers", f"127.0.0.1:{free_port()}")
        result = sandbox.amif(*command, check=False)
    assert result.returncode and message in result.stderr and "Traceback" not in result.stderr


def test_publish_sends_bad_rows_too_and_tail_shows_the_verdicts(sandbox):
    path = sandbox.folder / "answers.jsonl"
    huge = answer("huge", answer="x" * 3_000_000)
    path.write_bytes(b"\n".join([answer("a"), answer("b", answer=""), b"{cut", huge, answer("c")]))
    result = sandbox.amif("publish", path, check=False)
    assert result.returncode == 1 and "4 sent" in result.stdout
    assert all(text in result.stderr for text in ("line 2: ", "line 3: ", "line 4: not sent"))
    score_all(sandbox)
    assert len(list(sandbox.outputs(dead=True))) == 2
    lines = sandbox.amif("tail", "--count", "2").stdout.splitlines()
    assert {json.loads(line)["answer_id"] for line in lines} == {"a", "c"}
    assert len(sandbox.amif("tail", "--last", "1", "--no-follow").stdout.splitlines()) == 1


def test_a_shoppers_text_cannot_drive_the_terminal(sandbox, capsys):
    send(sandbox, answer("a\x1b[2J", answer="[red]Yes\x1b]0;title\x07\x9b"))
    score_all(sandbox)
    for record in read_topic(sandbox.settings, sandbox.settings.verdicts_topic):
        show_output(record.value)
    shown = capsys.readouterr().out
    assert "[red]Yes" in shown and not set(shown) & set("\x1b\x07\x9b")


def test_dead_letters_are_listed_by_reason_and_sent_back_after_a_fix(sandbox):
    configure(sandbox, sandbox.settings.dead_letter_topic, {"max.message.bytes": "10000"})
    too_long_to_keep = answer("cut", answer=POISON, padding="x" * 20_000)
    send(sandbox, answer("whole", answer=POISON), too_long_to_keep, timestamp_ms=1_700_000_000_000)
    send(sandbox, b"not json")
    score_all(sandbox)
    listing = sandbox.amif("dead-letters").stdout
    assert "2  scoring_failed" in listing and "1  not_json" in listing

    assert "3 sent" in sandbox.amif("dead-letters", "--resend").stdout
    mended = ScriptedScorer()
    mended.fails = lambda _: False
    with running(sandbox, mended):
        sandbox.wait_until_done()
    event_times = {verdict["answer_id"]: verdict["event_time"] for verdict in sandbox.outputs()}
    assert event_times == dict.fromkeys(["whole", "cut"], "2023-11-14T22:13:20Z")
    # It has failed twice, and is still one record.
    (line,) = sandbox.amif("dead-letters", "--reason", "not_json", "--json").stdout.splitlines()
    assert base64.b64decode(json.loads(line)["value"]) == b"not json"

    configure(sandbox, sandbox.settings.answers_topic, {"cleanup.policy": "compact"})
    resent = sandbox.amif("dead-letters", "--origin", json.loads(line)["origin"], "--resend")
    assert f"1 sent to {sandbox.settings.replay_topic}" in resent.stdout
