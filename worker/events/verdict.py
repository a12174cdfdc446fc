"""What the worker publishes to the moderation topic."""

from datetime import datetime
from typing import Literal

import msgspec

SCHEMA_VERSION = 1

Source = Literal["live", "replay", "file"]
Label = Literal["TRUE", "PARTTRUE", "UNSURE", "PARTFALSE", "FALSE"]
Grounding = Literal["supported", "contradicted", "unsupported"]
Reason = Literal[
    "contradicted",
    "possibly_contradicted",
    "likely_false",
    "non_answer",
    "disagrees_with_thread",
    "not_english",
    "supported",
    "unsupported",
    "no_evidence",
    "opinion",
    "text_cut",
]


class Evidence(msgspec.Struct, frozen=True, kw_only=True):
    """One sentence that the answer was checked against."""

    doc_id: str
    kind: str
    text: str | None
    weight: float
    stance: Grounding


class Span(msgspec.Struct, frozen=True):
    """Characters `start` up to `end`, counted in code points, that the verdict rests on."""

    start: int
    end: int
    weight: float


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    """The judgement of one version of one answer."""

    schema_version: int = SCHEMA_VERSION
    verdict_id: str
    answer_id: str
    revision: int | float | None
    question_id: str | None
    product_id: str
    question: str | None
    answer: str | None
    probabilities: dict[Label, float]
    label: Label
    verdict: Literal["TRUE", "MIXED", "FALSE"]
    grounding: Grounding
    grounding_probabilities: dict[Grounding, float]
    question_kind: Literal["factual", "opinion", "social"]
    answer_kind: Literal["claim", "non_answer"]
    action: Literal["allow", "review", "flag"]
    reasons: list[Reason]
    evidence: list[Evidence]
    answer_spans: list[Span]
    question_spans: list[Span]
    model: str
    profile: Literal["accurate", "fast"]
    source: Source
    event_time: datetime
    scored_at: datetime
