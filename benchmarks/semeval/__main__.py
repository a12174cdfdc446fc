"""Trains on SemEval-2019 Task 8, and predicts other rows or cross-validates.

python -m benchmarks.semeval --questions questions-dev.jsonl.gz --answers answers-dev.jsonl.gz
python -m benchmarks.semeval --cross-validate --families --encoder static
"""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.labelled_rows import read_records
from benchmarks.semeval import system
from benchmarks.semeval.features import Row
from benchmarks.semeval.subtasks import ANSWERS, ENCODERS, QUESTIONS, Subtask
from model.errors import ModelError
from worker.errors import UserError

# The training files leave out most chatter; whole threads, as in the test split, are three
# quarters NonFactual. The lead is added to that class's score to make up for it.
WHOLE_THREAD_SHARE = 0.75
NON_FACTUAL_LEAD = np.array([0, 0, 0.1])
SMALL_WEIGHT = 0.2


def training_rows(subtask: Subtask, data: Path, threads_left_out: set[str]) -> list[Row]:
    files = [data / "semeval" / f"{subtask.name}-{split}.jsonl.gz" for split in ("train", "dev")]
    required = (*subtask.ids, *subtask.texts, "label")
    rows = [row for file in files for row in read_records(file, required)]
    rows = [row for row in rows if row["question_id"] not in threads_left_out]
    if {row["label"] for row in rows} != set(subtask.labels):
        raise UserError(f"the {subtask.name} left to train on are not of {subtask.labels}")
    return rows


def predict(subtask: Subtask, rows: Sequence[Row], options: argparse.Namespace) -> None:
    training = training_rows(subtask, options.data, {row["question_id"] for row in rows})
    print(f"{subtask.name}: training on {len(training):,} rows", file=sys.stderr)
    kernels = subtask.kernels([*training, *rows], options.encoder, options.cache)
    products = system.combine(kernels, subtask.weights)
    train, test = np.split(np.arange(len(products)), [len(training)])
    scores = system.predict(products, _classes(subtask, training), train, test, subtask.penalty)
    if subtask is ANSWERS:
        scores += NON_FACTUAL_LEAD
    for row, best in zip(rows, scores.argmax(axis=1), strict=True):
        print(
            json.dumps({name: row[name] for name in subtask.ids} | {"label": subtask.labels[best]})
        )
    if known := [index for index, row in enumerate(rows) if row.get("label") in subtask.labels]:
        figures = _figures(subtask, [rows[index] for index in known], scores[known])
        print(f"{subtask.name}: {figures}", file=sys.stderr)


def cross_validate(subtask: Subtask, options: argparse.Namespace) -> None:
    rows = training_rows(subtask, options.data, set())
    classes = _classes(subtask, rows)
    kernels = subtask.kernels(rows, options.encoder, options.cache)
    trials = {"as used": subtask.weights}
    for name in kernels if options.families else ():
        if name in subtask.weights:
            trials[f"without {name}"] = {**subtask.weights, name: 0}
        else:
            trials[f"with {name}"] = {**subtask.weights, name: SMALL_WEIGHT}
    # By text, because some threads occur under two ids.
    threads = [row["question"] or row["question_id"] for row in rows]
    for trial, weights in trials.items():
        products = system.combine(kernels, weights)
        scores = system.cross_validate(products, classes, threads, subtask.penalty)
        figures = _figures(subtask, rows, scores)
        if subtask is ANSWERS:
            figures += f"  macro-F1 on whole threads {_whole_thread_f1(classes, scores):.3f}"
        print(f"{subtask.name}, {trial}: {figures}", file=sys.stderr)


def _classes(subtask: Subtask, rows: Sequence[Row]) -> np.ndarray:
    return np.array([subtask.labels.index(row["label"]) for row in rows])


def _figures(subtask: Subtask, rows: Sequence[Row], scores: np.ndarray) -> str:
    classes = _classes(subtask, rows)
    figures = f"macro-F1 {f1_score(classes, scores.argmax(axis=1), average='macro'):.3f}"
    if subtask is ANSWERS:
        threads = [row["question_id"] for row in rows]
        figures += f"  MAP {system.mean_average_precision(classes == 0, scores[:, 0], threads):.3f}"
    return figures


def _whole_thread_f1(classes: np.ndarray, scores: np.ndarray) -> float:
    """An estimate, with the rows reweighted to the test split's share of NonFactual."""
    chatter = classes == ANSWERS.labels.index("NonFactual")
    shares = np.where(chatter, WHOLE_THREAD_SHARE, 1 - WHOLE_THREAD_SHARE)
    weights = shares / np.where(chatter, chatter.mean(), 1 - chatter.mean())
    found = (scores + NON_FACTUAL_LEAD).argmax(axis=1)
    return float(f1_score(classes, found, average="macro", sample_weight=weights))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.semeval",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, beside = parser.add_argument, Path(__file__).resolve().parents[3] / "shared" / "data"
    add("--questions", type=Path, help="subtask A rows to predict")
    add("--answers", type=Path, help="subtask B rows to predict")
    add("--cross-validate", action="store_true", help="ten folds, grouped by thread")
    add("--families", action="store_true", help="when cross-validating, measure each family")
    add("--encoder", choices=ENCODERS, default="mpnet", help="default: %(default)s")
    add("--data", type=Path, default=beside, help="holds semeval/ (default: ../shared/data)")
    add("--cache", type=Path, help="a folder that keeps embeddings between runs")
    options = parser.parse_args(arguments)
    if not (options.questions or options.answers or options.cross_validate):
        parser.error("give --questions, --answers or --cross-validate")
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    try:
        # Both files are checked before the slow part starts.
        inputs = [
            (subtask, read_records(file, (*subtask.ids, *subtask.texts)))
            for subtask, file in ((QUESTIONS, options.questions), (ANSWERS, options.answers))
            if file
        ]
        for subtask, rows in inputs:
            if rows:
                predict(subtask, rows, options)
        for subtask in (QUESTIONS, ANSWERS) if options.cross_validate else ():
            cross_validate(subtask, options)
    except (UserError, ModelError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
