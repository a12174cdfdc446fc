"""Model-labelled kinds of product questions and answers, stored by id. See docs/triage.md.

An answer's `doubt` is `disputed` where its two readings differed, and `borderline` where they
agreed and either found it a close call.
"""

import csv
import hashlib
from pathlib import Path
from typing import Any, Literal, NamedTuple

from benchmarks.labelled_rows import read_records
from worker.errors import UserError

Task = Literal["question", "answer"]
Part = Literal["training", "kept apart", "headsets"]

_FILES = ("votes/train", "votes/train-unlabelled", "headsets/answers")


class Labelled(NamedTuple):
    record: dict[str, Any]
    kind: str
    part: Part
    doubt: str = ""


def labelled(data: Path, task: Task) -> list[Labelled]:
    """Joins the labels to their rows. A question is represented by one of its answers."""
    key = f"{task}_id"
    found = {
        record[key]: (record, _part(file, record["product_id"]))
        for file in _FILES
        for record in read_records(data / f"{file}.jsonl.gz")
        if record["answer"].strip()
    }
    with Path(__file__).with_name(f"{task}s.csv").open(newline="") as file:
        labels = list(csv.DictReader(file))
    if missing := [label[key] for label in labels if label[key] not in found]:
        raise UserError(f"{data} lacks {len(missing)} labelled rows, first {missing[0]}")
    rows = []
    for label in labels:
        record, part = found[label[key]]
        rows.append(Labelled(record, label["kind"], part, label.get("doubt", "")))
    return rows + _written_social() if task == "question" else rows


def _part(file: str, product_id: str) -> Part:
    """Whole products are kept apart, so that no thread is on both sides."""
    if file.startswith("headsets"):
        return "headsets"
    digest = hashlib.sha256(product_id.encode()).hexdigest()
    return "training" if int(digest, 16) % 5 else "kept apart"


def _written_social() -> list[Labelled]:
    """Small talk written for training, because the data holds too little to learn it from."""
    lines = Path(__file__).with_name("written_social.txt").read_text().splitlines()
    ids = ("answer_id", "question_id", "product_id")
    records = [
        {**dict.fromkeys(ids, f"social-{n}"), "question": line, "answer": "-"}
        for n, line in enumerate(lines)
    ]
    return [Labelled(record, "social", "training") for record in records]


def training_rows(data: Path) -> list[dict[str, Any]]:
    """Answer records with a `question_kind` or an `answer_kind`, and no other label."""
    fields = ("answer_id", "question_id", "product_id", "question", "answer")
    tasks: tuple[Task, ...] = ("question", "answer")
    return [
        {**{field: row.record[field] for field in fields}, f"{task}_kind": row.kind}
        for task in tasks
        for row in labelled(data, task)
        if row.part == "training"
    ]
