"""Trains on SemEval-2019 Task 8, and predicts other rows or cross-validates.

python -m benchmarks.semeval --questions questions-dev.jsonl.gz --answers answers-dev.jsonl.gz
python -m benchmarks.semeval --cross-validate --families --encoder static
"""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.labelled_rows import read_records
from benchmarks.semeval import system
from benchmarks.semeval.chatter import CHATTER, chatter_for
from benchmarks.semeval.features import Kernels, Row
from benchmarks.semeval.subtasks import ANSWERS, ENCODERS, QUESTIONS, Subtask
from model.errors import ModelError
from worker.errors import UserError

REPEATS = 5
SMALL_WEIGHT = 0.2


def training_rows(subtask: Subtask, data: Path, threads_left_out: set[str]) -> list[Row]:
    files = [data / "semeval" / f"{subtask.name}-{split}.jsonl.gz" for split in ("train", "dev")]
    required = (*subtask.ids, *subtask.texts, "label")
    rows = [row for file in files for row in read_records(file, required)]
    rows = [row for row in rows if row["question_id"] not in threads_left_out]
    if {row["label"] for row in rows} != set(subtask.labels):
        raise UserError(f"the {subtask.name} left to train on are not of {subtask.labels}")
    return rows + chatter_for(rows) if subtask is ANSWERS else rows


def predict(subtask: Subtask, rows: Sequence[Row], options: argparse.Namespace) -> None:
    training = training_rows(subtask, options.data, set(_threads(rows)))
    print(f"{subtask.name}: training on {len(training):,} rows", file=sys.stderr)
    kernels = subtask.kernels([*training, *rows], options.encoder, options.cache)
    products = system.combine(kernels, subtask.weights)
    train, test = np.split(np.arange(len(products)), [len(training)])
    scores = system.predict(products, _classes(subtask, training), train, test, subtask.penalty)
    scores = system.with_consensus(scores, _threads(rows), subtask.consensus)
    for row, best in zip(rows, scores.argmax(axis=1), strict=True):
        print(
            json.dumps({name: row[name] for name in subtask.ids} | {"label": subtask.labels[best]})
        )
    if known := [index for index, row in enumerate(rows) if row.get("label") in subtask.labels]:
        figures = _figures(subtask, [rows[index] for index in known], scores[known])
        _report(subtask.name, figures)


def cross_validate(subtask: Subtask, options: argparse.Namespace) -> None:
    rows = training_rows(subtask, options.data, set())
    kernels = subtask.kernels(rows, options.encoder, options.cache)
    trials = {"as used": (subtask, rows, kernels)}
    if options.families:
        for name in kernels:
            change, weight = ("without", 0) if name in subtask.weights else ("with", SMALL_WEIGHT)
            changed = replace(subtask, weights={**subtask.weights, name: weight})
            trials[f"{change} {name}"] = changed, rows, kernels
    if options.families and subtask is ANSWERS:
        trials["without consensus"] = replace(subtask, consensus=0), rows, kernels
        real = [row for row in rows if row["label"] != CHATTER]
        kernels = subtask.kernels(real, options.encoder, options.cache)
        trials["without chatter"] = subtask, real, kernels
    for trial, arguments in trials.items():
        runs = [_one_round(*arguments, seed) for seed in range(REPEATS)]
        figures = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
        each = [run["macro-F1"] for run in runs]
        _report(f"{subtask.name}, {trial}", figures | {"lowest": min(each), "highest": max(each)})


def _one_round(
    subtask: Subtask, rows: Sequence[Row], kernels: Kernels, seed: int
) -> dict[str, float]:
    """Written rows go with their thread's fold. They are trained on, and never scored."""
    # By text, because some threads occur under two ids.
    groups = [row["question"] or row["question_id"] for row in rows]
    products = system.combine(kernels, subtask.weights)
    scores = system.cross_validate(products, _classes(subtask, rows), groups, subtask.penalty, seed)
    real = [row for row in rows if row["label"] != CHATTER]
    scores = system.with_consensus(scores[: len(real)], _threads(real), subtask.consensus)
    return _figures(subtask, real, scores)


def _threads(rows: Sequence[Row]) -> list[str]:
    return [row["question_id"] for row in rows]


def _classes(subtask: Subtask, rows: Sequence[Row]) -> np.ndarray:
    return np.array([(*subtask.labels, CHATTER).index(row["label"]) for row in rows])


def _figures(subtask: Subtask, rows: Sequence[Row], scores: np.ndarray) -> dict[str, float]:
    classes = _classes(subtask, rows)
    figures = {"macro-F1": f1_score(classes, scores.argmax(axis=1), average="macro")}
    if subtask.labels == ANSWERS.labels:
        figures["MAP"] = system.mean_average_precision(classes == 0, scores[:, 0], _threads(rows))
    return figures


def _report(heading: str, figures: Mapping[str, float]) -> None:
    listed = "  ".join(f"{name} {value:.3f}" for name, value in figures.items())
    print(f"{heading}: {listed}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.semeval",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, beside = parser.add_argument, Path(__file__).resolve().parents[3] / "shared" / "data"
    add("--questions", type=Path, help="subtask A rows to predict")
    add("--answers", type=Path, help="subtask B rows to predict")
    add("--cross-validate", action="store_true", help="five rounds of ten folds, by thread")
    add("--families", action="store_true", help="when cross-validating, measure each family")
    add("--encoder", choices=ENCODERS, default="flan", help="default: %(default)s")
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
