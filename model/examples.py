"""Labelled answers, and their split by product."""

import zlib
from collections.abc import Sequence
from typing import Annotated

import msgspec

from model.cases import Case, Grounding, Label
from model.triage.classifier import AnswerKind, QuestionKind

HELD_BACK_PERCENT = 12

Count = Annotated[int, msgspec.Meta(ge=0)]


class Votes(msgspec.Struct, frozen=True):
    up: Count = 0
    down: Count = 0

    def label(self) -> Label | None:
        if self.up == self.down:
            return "UNSURE" if self.up else None
        if self.up > self.down:
            return "PARTTRUE" if self.down else "TRUE"
        return "PARTFALSE" if self.up else "FALSE"


class Targets(msgspec.Struct, frozen=True):
    """The fields that a training row adds to an answer record. Each is optional."""

    label: Label | None = None
    votes: Votes | None = None
    grounding: Grounding | None = None
    decisive: Count | None = None
    """The position in `evidence` of the sentence that supports or contradicts the answer."""
    slice: str | None = None
    question_kind: QuestionKind | None = None
    answer_kind: AnswerKind | None = None

    @property
    def veracity_label(self) -> Label | None:
        return self.label or (self.votes.label() if self.votes else None)


class Example(msgspec.Struct, frozen=True):
    answer_id: str
    product_id: str
    case: Case
    targets: Targets


def split_by_product(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Rows to learn from, and rows held back for stopping and calibration.

    The side depends on the product's id alone, so no product changes sides as data is added.
    """
    learned: list[Example] = []
    held_back: list[Example] = []
    for example in examples:
        held = zlib.crc32(example.product_id.encode()) % 100 < HELD_BACK_PERCENT
        (held_back if held else learned).append(example)
    return learned, held_back
