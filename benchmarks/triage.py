"""Measures the product question and answer classifiers, and what each feature family is worth.

python -m benchmarks.triage DATA --families
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.special import softmax
from sklearn.metrics import average_precision_score, precision_recall_fscore_support
from sklearn.model_selection import GroupKFold

from benchmarks.labelled_rows import read_records
from benchmarks.triage_labels import Labelled, Task, labelled
from model.text.vectors import WordVectors
from model.triage import fitting
from model.triage.classifier import ANSWER_KINDS, QUESTION_KINDS, Triage
from model.triage.cues import answer_cues
from model.triage.features import ANSWER_FAMILIES, QUESTION_FAMILIES
from model.triage.language import is_english
from model.triage.thread import thread_features

KINDS: dict[Task, Sequence[str]] = {"question": QUESTION_KINDS, "answer": ANSWER_KINDS}
FAMILIES = {"question": QUESTION_FAMILIES, "answer": ANSWER_FAMILIES}
SERVED = {"question": fitting.SERVED_FOR_QUESTIONS, "answer": fitting.SERVED_FOR_ANSWERS}


def fit(task: Task, rows: Sequence[Labelled], families: Sequence[str]) -> Triage:
    embed, kinds = WordVectors.load().embed, [row.kind for row in rows]
    questions, answers = _texts(rows)
    if task == "question":
        return Triage(fitting.fit_questions(questions, kinds, embed, families), embed)
    return Triage(fitting.fit_answers(questions, answers, kinds, embed, families), embed)


def score(triage: Triage, task: Task, rows: Sequence[Labelled]) -> np.ndarray:
    questions, answers = _texts(rows)
    if task == "question":
        return triage.question_scores(questions)
    return triage.answer_scores(questions, answers)


def _texts(rows: Sequence[Labelled]) -> tuple[list[str], list[str]]:
    return [row.record["question"] for row in rows], [row.record["answer"] for row in rows]


def print_quality(task: Task, rows: Sequence[Labelled], scores: np.ndarray) -> None:
    """Weighted figures estimate the whole data; unweighted ones describe the enriched sample."""
    truth = [row.kind for row in rows]
    found = [KINDS[task][best] for best in scores.argmax(axis=1)]
    for name, weights in (("weighted", [row.weight for row in rows]), ("unweighted", None)):
        figures = precision_recall_fscore_support(
            truth, found, labels=KINDS[task], sample_weight=weights, zero_division=0
        )
        for kind, precision, recall, f1, _ in zip(KINDS[task], *figures, strict=True):
            print(
                f"  {name:10} {kind:10} {truth.count(kind):4} rows  "
                f"precision {precision:.3f}  recall {recall:.3f}  F1 {f1:.3f}"
            )


def cross_validate(task: Task, rows: Sequence[Labelled], families: Sequence[str]) -> np.ndarray:
    scores = np.zeros((len(rows), len(KINDS[task])))
    for train, test in GroupKFold(5).split(rows, groups=[row.record["product_id"] for row in rows]):
        triage = fit(task, [rows[i] for i in train], families)
        scores[test] = score(triage, task, [rows[i] for i in test])
    return scores


def print_families(task: Task, rows: Sequence[Labelled]) -> None:
    """Takes each served family out, and puts each other one in."""
    served, rare = list(SERVED[task]), KINDS[task][1]
    trials = {"as served": served}
    for name in FAMILIES[task]:
        if name in served:
            trials[f"without {name}"] = [other for other in served if other != name]
        else:
            trials[f"with {name}"] = [*served, name]
    print(f"{task}s, cross-validated on the training part: average precision for {rare}")
    for trial, families in trials.items():
        scores = cross_validate(task, rows, families)
        precision = average_precision_score(
            [row.kind == rare for row in rows],
            softmax(scores, axis=1)[:, 1],
            sample_weight=[row.weight for row in rows],
        )
        print(f"  {trial:24} {precision:.3f}", flush=True)


def print_cost(triage: Triage, data: Path) -> None:
    """Processor time on real traffic, in batches of 64, in the order the scorer asks."""
    records = read_records(data / "votes" / "dev-unlabelled.jsonl.gz")
    questions = list(dict.fromkeys(record["question"] for record in records))
    start = time.process_time()
    for first in range(0, len(questions), 64):
        triage.question_kinds(questions[first : first + 64])
    middle = time.process_time()
    for first in range(0, len(records), 64):
        batch = records[first : first + 64]
        for record in batch:
            answer_cues(record["answer"])
            thread_features(record["answer"], record.get("thread", ()))
        triage.answer_kinds([r["question"] for r in batch], [r["answer"] for r in batch])
    end = time.process_time()
    foreign = sum(not is_english(record["answer"]) for record in records)
    language = time.process_time() - end
    print(f"microseconds a question: {(middle - start) / len(questions) * 1e6:.0f}")
    print(
        f"microseconds an answer, with cues and thread: {(end - middle) / len(records) * 1e6:.0f}"
    )
    print(f"microseconds for its language: {language / len(records) * 1e6:.0f}")
    print(f"not English: {foreign} of {len(records):,}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.triage", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds votes/")
    parser.add_argument("--families", action="store_true", help="also measure each feature family")
    parser.add_argument("--save", type=Path, help="write the fitted weights to this file")
    arguments = parser.parse_args()
    weights: dict[str, np.ndarray] = {}
    for task in KINDS:
        rows = labelled(arguments.data, task)
        training = [row for row in rows if not row.held_out]
        held_out = [row for row in rows if row.held_out]
        triage = fit(task, training, SERVED[task])
        weights |= triage.weights
        print(f"{task}s: trained on {len(training):,}, scored on {len(held_out)} kept apart")
        print_quality(task, held_out, score(triage, task, held_out))
        if arguments.families:
            print_families(task, training)
    print_cost(Triage(weights, WordVectors.load().embed), arguments.data)
    if arguments.save:
        save_file(weights, arguments.save)


if __name__ == "__main__":
    main()
