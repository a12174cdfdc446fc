import gzip
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from worker.cli.main import app
from worker.cli.tables import show_verdicts
from worker.errors import UserError
from worker.events.answer import Deletion

EXAMPLES = Path(__file__).parents[2] / "examples"
EVERYDAY = Path(__file__).parents[2] / "benchmarks" / "everyday"


def amif(*arguments, **environment):
    return CliRunner().invoke(
        app, list(map(str, arguments)), env={"AMIF_PROFILE": "fast"} | environment
    )


def test_score_keeps_input_order_and_reports_a_bad_row(tmp_path, monkeypatch):
    monkeypatch.setenv("AMIF_BATCH_SIZE", "4")
    rows = (EXAMPLES / "answers.jsonl").read_text().splitlines()
    ids = [json.loads(row)["answer_id"] for row in rows]
    rows[5:5] = ['{"answer_id": "broken"}', '{"answer_id": "gone", "deleted": true}']
    (tmp_path / "answers.jsonl").write_text("\n".join(rows))
    result = amif("score", tmp_path / "answers.jsonl", "--catalog", EXAMPLES / "catalog.jsonl")
    outputs = [json.loads(line) for line in result.stdout.splitlines()]
    assert [output["answer_id"] for output in outputs] == [*ids[:5], "gone", *ids[5:]]
    assert outputs.pop(5)["deleted"]
    assert all(output["evidence"] and output["source"] == "file" for output in outputs)
    assert "line 6: product_id" in result.stderr
    assert isinstance(result.exception, UserError)


def test_a_file_that_breaks_off_loses_only_what_follows(tmp_path):
    rows = (EXAMPLES / "answers.jsonl").read_bytes()
    (tmp_path / "answers.jsonl.gz").write_bytes(gzip.compress(rows * 20) + gzip.compress(rows)[:40])
    result = amif("score", tmp_path / "answers.jsonl.gz")
    assert len(result.stdout.splitlines()) == 20 * len(rows.splitlines())
    assert isinstance(result.exception, UserError)


def test_a_table_shows_markup_and_escape_codes_as_text(capsys):
    show_verdicts([Deletion("[red]x\x1b[2J")])
    assert "[red]x [2J" in capsys.readouterr().out


def test_train_from_a_spreadsheet_then_evaluate_against_the_result(tmp_path):
    lines = ["Answer_ID;Product_ID;Question;Answer;Label;votes.up;votes.down"]
    lines += [
        f"{n};p{n};Is it red?;Yes, shade {n};{'True;;' if n % 2 else ';0;2'}" for n in range(60)
    ]
    (tmp_path / "votes.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    trained = amif("train", tmp_path / "votes.csv", "--out", tmp_path / "model", "--epochs", 1)
    assert trained.exit_code == 0, trained.output
    files = (tmp_path / "votes.csv", EVERYDAY / "answers.jsonl")
    options = ("--catalog", EVERYDAY / "catalog.jsonl", "--report", tmp_path / "report.html")
    summary = json.loads(amif("evaluate", *files, *options, "--against", tmp_path / "model").stdout)
    old, new = summary["figures"].values()
    assert (old["veracity"]["rows"], old["grounding"]["rows"]) == (60, 150)
    assert old["grounding"]["figures"]["accuracy"] == new["grounding"]["figures"]["accuracy"]
    assert summary["against"]["rows"] == 210
    assert "Worst mistakes" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", "absent.jsonl"], "no such file"),
        (["evaluate", EXAMPLES / "answers.jsonl"], "no row has a label"),
        (["train", EXAMPLES / "answers.jsonl", "--out", "-", "--flag", "precision=2"], "--flag"),
        (["train", EXAMPLES / "answers.jsonl", "--out", "-", "--variant", "x"], "published"),
    ],
)
def test_mistakes_are_named(arguments, cause):
    error = amif(*arguments).exception
    assert isinstance(error, UserError)
    assert cause in str(error)
