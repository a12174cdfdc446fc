import gzip
import json

import numpy as np
import pytest

from benchmarks.semeval.__main__ import main
from benchmarks.semeval.chatter import chatter_for
from benchmarks.semeval.system import mean_average_precision, with_consensus

QUESTIONS = {
    "Factual": "What time does the {} open?",
    "Opinion": "Which {} is the best, in your view?",
    "Socializing": "Hi friends, who wants to meet at the {} lol",
}
ANSWERS = {
    "True": "Yes, the {} opens at 8 am.",
    "False": "No, the {} closed down years ago.",
    "NonFactual": "haha good luck with the {} mate",
}


def questions(places):
    return [
        {"question_id": f"{place}-{n}", "question": text.format(place), "label": label}
        for place in places
        for n, (label, text) in enumerate(QUESTIONS.items())
    ]


def answers(places):
    return [
        {**questions([place])[0], "answer_id": f"{place}-{n}", "answer": text.format(place)}
        | {"label": label}
        for place in places
        for n, (label, text) in enumerate(ANSWERS.items())
    ]


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    return str(path)


@pytest.fixture
def run(tmp_path, capsys):
    training = ["bank", "zoo", "mall", "gym", "clinic", "school", "museum", "bakery", "pool"]
    for name, rows in (("questions", questions), ("answers", answers)):
        write(tmp_path / "semeval" / f"{name}-train.jsonl.gz", rows(training))
        write(tmp_path / "semeval" / f"{name}-dev.jsonl.gz", rows(["library"]))

    def run(question_rows, answer_rows):
        files = ["--questions", write(tmp_path / "a.jsonl.gz", question_rows)]
        files += ["--answers", write(tmp_path / "b.jsonl.gz", answer_rows)]
        main(["--data", str(tmp_path), "--encoder", "static", *files])
        output = capsys.readouterr()
        return list(map(json.loads, output.out.splitlines())), output.err

    return run


def only(rows, *names):
    return [{name: row[name] for name in names if name in row} for row in rows]


def test_one_line_a_row_and_the_figures_without_training_on_those_rows(run):
    rows = questions(["library"]), answers(["library"])
    lines, report = run(*rows)
    assert lines == only([*rows[0], *rows[1]], "question_id", "answer_id", "label")
    assert "questions: training on 27 rows" in report
    assert "answers: training on 27 rows" in report
    assert "answers: macro-F1 1.000  MAP 1.000" in report


def test_rows_without_labels_are_predicted_and_not_scored(run):
    lines, report = run(only(questions(["cinema"]), "question_id", "question"), [])
    assert [line["label"] for line in lines] == list(QUESTIONS)
    assert "macro-F1" not in report


def test_a_row_without_its_text_is_named(run):
    with pytest.raises(SystemExit, match="line 1: no answer"):
        run([], only(answers(["cinema"]), "question_id", "answer_id", "question"))


def test_map_skips_threads_with_no_true_answer():
    relevant = np.array([False, True, True, False, False])
    scores = np.array([0.9, 0.1, 0.8, 0.2, 0.5])
    assert mean_average_precision(relevant, scores, list("aabbc")) == (0.5 + 1) / 2


def test_a_thread_tips_a_close_call_and_its_small_talk_does_not():
    close, sure, small_talk = [0.42, 0.38, 0.2], [0.1, 0.8, 0.1], [0.0, 0.0, 1.0]
    scores = np.array([close, close, sure, *[small_talk] * 8])
    found = with_consensus(scores, ["alone", *["busy"] * 10], 0.44)
    np.testing.assert_allclose(found[0], close)
    assert found.argmax(axis=1).tolist() == [0, 1, 1, *[2] * 8]


def test_written_replies_join_only_the_threads_that_are_trained_on():
    row = {"question_id": "Q1_R1", "question": "Where?", "answer": "Here.", "label": "True"}
    written = chatter_for([row, row | {"question_id": "another"}])
    assert [(each["question_id"], each["label"]) for each in written] == [("Q1_R1", "Chatter")] * 4
