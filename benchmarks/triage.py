"""Scores the kinds that the shipped model gives, and measures what each feature family is worth.

python -m benchmarks.triage DATA --families
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import softmax
from sklearn.metrics import average_precision_score, precision_recall_fscore_support
from sklearn.model_selection import GroupKFold

from benchmarks.triage_labels import Labelled, Task, labelled
from model.cases import PROFILES, Case, Context, Profile
from model.checkpoint import Checkpoint
from model.judge import Judge
from model.runtime import Runtime
from model.text.vectors import WordVectors
from model.triage import fitting
from model.triage.classifier import CLASSES, Triage
from model.triage.features import ANSWER_FAMILIES, QUESTION_FAMILIES

FAMILIES = {"question": QUESTION_FAMILIES, "answer": ANSWER_FAMILIES}
SERVED = {"question": fitting.SERVED_FOR_QUESTIONS, "answer": fitting.SERVED_FOR_ANSWERS}


def print_quality(checkpoint: Checkpoint, task: Task, rows: Sequence[Labelled]) -> None:
    cases = [Case(Context(row.record["question"]), row.record["answer"]) for row in rows]
    truth, clear = np.array([row.kind for row in rows]), [not row.doubt for row in rows]
    # The profiles differ only on answers, so questions need no cross-encoder.
    profiles: Sequence[Profile] = PROFILES if task == "answer" else ["fast"]
    for profile in profiles:
        judgements = Judge(checkpoint, profile, Runtime(precision="fp32")).judge(cases)
        found = np.array([getattr(judgement, f"{task}_kind") for judgement in judgements])
        _print_kinds(profile, CLASSES[task], truth, found)
        if not all(clear):
            _print_kinds(f"{profile}, clear rows", CLASSES[task], truth[clear], found[clear])
    if disputed := sum(row.doubt == "disputed" for row in rows):
        agreed = sum(row.kind == "non_answer" and row.doubt != "disputed" for row in rows)
        print(f"  one reading against the other: F1 {2 * agreed / (2 * agreed + disputed):.3f}")


def _print_kinds(name: str, kinds: Sequence[str], truth: np.ndarray, found: np.ndarray) -> None:
    figures = precision_recall_fscore_support(truth, found, labels=kinds, zero_division=0)
    for kind, precision, recall, f1, count in zip(kinds, *figures, strict=True):
        print(
            f"  {name:20} {kind:10} {count:5,} rows  "
            f"precision {precision:.3f}  recall {recall:.3f}  F1 {f1:.3f}"
        )


def print_families(task: Task, rows: Sequence[Labelled]) -> None:
    """Takes each served family out, and puts each other one in."""
    served, rare = list(SERVED[task]), CLASSES[task][1]
    trials = {"as served": served}
    for name in FAMILIES[task]:
        if name in served:
            trials[f"without {name}"] = [other for other in served if other != name]
        else:
            trials[f"with {name}"] = [*served, name]
    print(f"{task}s, cross-validated on the training part: average precision for {rare}")
    for trial, families in trials.items():
        scores = np.zeros(len(rows))
        products = [row.record["product_id"] for row in rows]
        for train, test in GroupKFold(5).split(rows, groups=products):
            scores[test] = _rare_kind_scores(
                task, families, [rows[i] for i in train], [rows[i] for i in test]
            )
        precision = average_precision_score([row.kind == rare for row in rows], scores)
        print(f"  {trial:24} {precision:.3f}", flush=True)


def _rare_kind_scores(
    task: Task, families: Sequence[str], train: Sequence[Labelled], test: Sequence[Labelled]
) -> np.ndarray:
    triage, kinds = Triage({}, WordVectors.load().embed), [row.kind for row in train]
    if task == "answer":
        triage.weights = fitting.fit_answers(triage, *_texts(train), kinds, families)
        return triage.read(*_texts(test)).evasion
    triage.weights = fitting.fit_questions(triage, _texts(train)[0], kinds, families)
    return np.asarray(softmax(triage.question_scores(_texts(test)[0]), axis=1)[:, 1])


def _texts(rows: Sequence[Labelled]) -> tuple[list[str], list[str]]:
    return [row.record["question"] for row in rows], [row.record["answer"] for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.triage", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds votes/ and headsets/")
    parser.add_argument("--model", type=Path, help="a checkpoint to score instead")
    parser.add_argument("--families", action="store_true", help="also measure each feature family")
    arguments = parser.parse_args()
    checkpoint = Checkpoint.load(arguments.model)
    tasks: tuple[Task, ...] = ("question", "answer")
    for task in tasks:
        rows = labelled(arguments.data, task)
        for part in ("kept apart", "headsets"):
            print(f"{task}s, {part}")
            print_quality(checkpoint, task, [row for row in rows if row.part == part])
        if arguments.families:
            print_families(task, [row for row in rows if row.part == "training"])


if __name__ == "__main__":
    main()
