"""What sets subtask A (question kinds) apart from subtask B (answer veracity)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sklearn.preprocessing import normalize, scale

from benchmarks.semeval import encoders, features
from benchmarks.semeval.features import Kernels, Row
from model.text.vectors import WordVectors

# Each adds to those before it. The first is the served word vectors.
ENCODERS = ("static", "minilm", "flan")


@dataclass(frozen=True)
class Subtask:
    name: str
    labels: tuple[str, str, str]
    ids: tuple[str, ...]
    texts: tuple[str, ...]
    text: Callable[[Row], str]
    prompt: Callable[[Row], str]
    cue_kernels: Callable[[Sequence[Row]], Kernels]
    weights: Mapping[str, float]
    """Each family's share of the features' squared length. Any other is only measured."""
    penalty: float
    consensus: float = 0.0
    """The share of a row's score that comes from the rest of its thread."""

    def kernels(self, rows: Sequence[Row], encoder: str, cache: Path | None) -> Kernels:
        texts, embed = list(map(self.text, rows)), WordVectors.load().embed
        kernels = self.cue_kernels(rows)
        kernels["static"] = features.kernel(embed(texts))
        kernels["static_query"] = features.kernel(embed(list(map(features.asked, rows))))
        if encoder != "static":
            vectors = encoders.SENTENCE_ENCODER.embed(texts, cache)
            kernels["minilm"] = features.kernel(normalize(vectors - vectors.mean(0)))
        if encoder == "flan":
            vectors = encoders.PROMPTED_ENCODER.embed(list(map(self.prompt, rows)), cache)
            kernels["flan"] = features.kernel(scale(vectors.astype(float)))
        return kernels


def _ask_for_kind(row: Row) -> str:
    return (
        f"Forum post: {features.post(row)[:450]}\n"
        "Is the writer asking for facts, asking for opinions, or just chatting?"
    )


def _ask_if_correct(row: Row) -> str:
    return (
        f"In Qatar. Question: {features.asked(row)[:160]}\n"
        f"Reply: {features.reply(row)[:260]}\nIs the reply factually correct?"
    )


QUESTIONS = Subtask(
    name="questions",
    labels=("Factual", "Opinion", "Socializing"),
    ids=("question_id",),
    texts=("question",),
    text=features.post,
    prompt=_ask_for_kind,
    cue_kernels=features.question_kernels,
    weights={
        "flan": 5.0,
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
    prompt=_ask_if_correct,
    cue_kernels=features.answer_kernels,
    weights={
        "flan": 3.5,
        "minilm": 1.0,
        "static": 0.3,
        "static_query": 0.2,
        "answer_type": 0.15,
        "style": 0.15,
        "question_similarity": 0.15,
        "timing": 0.1,
    },
    penalty=7.0,
    consensus=0.44,
)
