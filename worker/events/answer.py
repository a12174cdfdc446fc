"""What arrives on the answer topics, once decoded."""

from datetime import datetime
from typing import Literal

import msgspec

from worker.events.verdict import SCHEMA_VERSION


class Answer(msgspec.Struct, frozen=True):
    """One version of a shopper's answer to a question about a product."""

    answer_id: str
    product_id: str
    question: str
    answer: str
    question_id: str | None = None
    category: str | None = None
    asked_at: datetime | None = None
    answered_at: datetime | None = None
    revision: int | float | None = None
    thread: tuple[str, ...] = ()
    evidence: tuple[str, ...] | None = None


class Deletion(msgspec.Struct, frozen=True):
    """An answer was deleted. This is final: no later verdict revives it."""

    answer_id: str
    deleted: Literal[True] = True
    schema_version: int = SCHEMA_VERSION
