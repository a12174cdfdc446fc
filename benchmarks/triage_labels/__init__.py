"""Model-labelled kinds of product questions and answers, stored by id. See docs/triage.md.

`weight` is how many rows of the data a label stands for. It is 0 for rows that were picked
because a classifier was unsure of them, or written: those are trained on and never scored.
"""

import csv
import hashlib
from pathlib import Path
from typing import Any, Literal, NamedTuple

from benchmarks.labelled_rows import read_records
from worker.errors import UserError

Task = Literal["question", "answer"]


class Labelled(NamedTuple):
    record: dict[str, Any]
    kind: str
    weight: float

    @property
    def held_out(self) -> bool:
        """A fifth of the products, so that no thread is on both sides."""
        digest = hashlib.sha256(self.record["product_id"].encode()).hexdigest()
        return self.weight > 0 and int(digest, 16) % 5 == 0


def labelled(data: Path, task: Task) -> list[Labelled]:
    """Joins the labels to their rows. A question is represented by one of its answers."""
    key = f"{task}_id"
    files = [data / "votes" / f"{name}.jsonl.gz" for name in ("train", "train-unlabelled")]
    records = {record[key]: record for file in files for record in read_records(file)}
    with Path(__file__).with_name(f"{task}s.csv").open(newline="") as file:
        labels = list(csv.DictReader(file))
    if missing := [label[key] for label in labels if label[key] not in records]:
        raise UserError(f"{data / 'votes'} lacks {len(missing)} labelled rows, first {missing[0]}")
    rows = [Labelled(records[row[key]], row["kind"], float(row["weight"])) for row in labels]
    return rows + _written_social() if task == "question" else rows


def _written_social() -> list[Labelled]:
    """Small talk written for training, because the data holds too little to learn it from."""
    lines = Path(__file__).with_name("written_social.txt").read_text().splitlines()
    ids = ("answer_id", "question_id", "product_id")
    return [
        Labelled(
            {**dict.fromkeys(ids, f"social-{n}"), "question": line, "answer": "-"}, "social", 0
        )
        for n, line in enumerate(lines)
    ]


def training_rows(data: Path) -> list[dict[str, Any]]:
    """Answer records with a `question_kind` or an `answer_kind`, and no other label."""
    fields = ("answer_id", "question_id", "product_id", "question", "answer")
    tasks: tuple[Task, ...] = ("question", "answer")
    return [
        {**{field: row.record[field] for field in fields}, f"{task}_kind": row.kind}
        for task in tasks
        for row in labelled(data, task)
        if not row.held_out
    ]
