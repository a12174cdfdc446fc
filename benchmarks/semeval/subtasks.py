"""What sets subtask A (question kinds) apart from subtask B (answer veracity)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.preprocessing import normalize

from benchmarks.semeval import encoders, features
from benchmarks.semeval.features import Kernels, Row
from model.text.vectors import WordVectors

# Each adds to those before it. The first is the served word vectors.
ENCODERS = ("static", *encoders.TRANSFORMERS)


@dataclass(frozen=True)
class Subtask:
    name: str
    labels: tuple[str, str, str]
    ids: tuple[str, ...]
    texts: tuple[str, ...]
    text: Callable[[Row], str]
    cue_kernels: Callable[[Sequence[Row]], Kernels]
    weights: Mapping[str, float]
    """Each family's share of the features' squared length. Any other is only measured."""
    penalty: float

    def kernels(self, rows: Sequence[Row], encoder: str, cache: Path | None) -> Kernels:
        texts, embed = list(map(self.text, rows)), WordVectors.load().embed
        kernels = self.cue_kernels(rows)
        kernels["static"] = features.kernel(embed(texts))
        kernels["static_query"] = features.kernel(embed(list(map(features.asked, rows))))
        for name in ENCODERS[1 : ENCODERS.index(encoder) + 1]:
            layers = encoders.TRANSFORMERS[name].embed(texts, cache)
            centred = (normalize(layer - layer.mean(0)) for layer in layers)
            kernels[name] = features.kernel(np.hstack(list(centred)))
        return kernels


QUESTIONS = Subtask(
    name="questions",
    labels=("Factual", "Opinion", "Socializing"),
    ids=("question_id",),
    texts=("question",),
    text=features.post,
    cue_kernels=features.question_kernels,
    weights={
        "mpnet": 4.0,
        "minilm": 1.0,
        "static": 0.3,
        "static_query": 0.5,
        "words": 1.0,
        "query_sentences": 0.5,
        "linguistic": 0.1,
        "style": 0.1,
        "answer_type": 0.1,
        "category": 0.1,
    },
    penalty=1.6,
)
ANSWERS = Subtask(
    name="answers",
    labels=("True", "False", "NonFactual"),
    ids=("question_id", "answer_id"),
    texts=("question", "answer"),
    text=features.reply,
    cue_kernels=features.answer_kernels,
    weights={
        "mpnet": 1.0,
        "minilm": 1.0,
        "static": 0.3,
        "static_query": 0.2,
        "answer_type": 0.15,
        "style": 0.15,
        "question_similarity": 0.15,
        "timing": 0.1,
    },
    penalty=4.0,
)
