"""What the model reads, the classes it speaks in, and how much of a text it takes in."""

from typing import Literal, get_args

import msgspec

Label = Literal["TRUE", "PARTTRUE", "UNSURE", "PARTFALSE", "FALSE"]
Veracity = Literal["TRUE", "MIXED", "FALSE"]
Grounding = Literal["supported", "contradicted", "unsupported"]
Profile = Literal["accurate", "fast"]
Precision = Literal["fp32", "bf16", "int8"]
Action = Literal["allow", "review", "flag"]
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

LABELS: tuple[Label, ...] = get_args(Label)
VERACITIES: tuple[Veracity, ...] = get_args(Veracity)
GROUNDINGS: tuple[Grounding, ...] = get_args(Grounding)
PROFILES: tuple[Profile, ...] = get_args(Profile)
VERACITY_OF_LABEL = [0, 1, 1, 1, 2]
SUPPORTED, CONTRADICTED, UNSUPPORTED = range(3)

MAX_SENTENCES = 5
QUESTION_TOKENS = 64
ANSWER_TOKENS = 128
SENTENCE_TOKENS = 64


class Context(msgspec.Struct, frozen=True):
    """A question with its evidence: all that the answers of one thread have in common."""

    question: str
    evidence: tuple[str, ...] = ()


class Case(msgspec.Struct, frozen=True):
    """One answer to judge."""

    context: Context
    answer: str
    category: str | None = None
    days_to_answer: float | None = None
    thread: tuple[str, ...] = ()


class Span(msgspec.Struct, frozen=True):
    """Characters `start` up to `end`, counted in code points, that the verdict rests on."""

    start: int
    end: int
    weight: float
