"""What the worker publishes to the moderation topic."""

from datetime import UTC, datetime
from typing import Literal

import msgspec

from model.cases import Action, Grounding, Label, Profile, Reason, Span, Veracity

SCHEMA_VERSION = 1

OLDEST_TIME = datetime.min.replace(tzinfo=UTC)

Source = Literal["live", "replay", "file"]


class Evidence(msgspec.Struct, frozen=True, kw_only=True):
    """One sentence that the answer was checked against."""

    doc_id: str
    kind: str
    text: str | None
    weight: float
    stance: Grounding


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
    verdict: Veracity
    grounding: Grounding
    grounding_probabilities: dict[Grounding, float]
    question_kind: Literal["factual", "opinion", "social"]
    answer_kind: Literal["claim", "non_answer"]
    action: Action
    reasons: list[Reason]
    evidence: list[Evidence]
    answer_spans: list[Span]
    question_spans: list[Span]
    model: str
    profile: Profile
    source: Source
    event_time: datetime
    scored_at: datetime
