"""Answer records with grounding labels, as `amif train` reads them."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.labelled_rows import read_records
from model.cases import Grounding

Row = dict[str, Any]


def load(data: Path, name: str) -> list[Row]:
    return read_records(data / f"{name}.jsonl.gz")


def grounded_row(
    about: Row,
    answer: str,
    grounding: Grounding,
    sentence: str | None,
    others: Sequence[str],
    random: Random,
) -> Row:
    """A row on the question of `about`, with the deciding `sentence` among a few `others`."""
    evidence = random.sample(others, min(len(others), random.randint(sentence is None, 4)))
    row = {"product_id": about["product_id"], "question": about["question"], "answer": answer}
    if sentence is not None:
        row["decisive"] = random.randint(0, len(evidence))
        evidence.insert(row["decisive"], sentence)
    return row | {"evidence": evidence, "grounding": grounding}
