"""Turns cases into the network's tensors."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch

from model.batching import padded
from model.cases import (
    ANSWER_TOKENS,
    MAX_SENTENCES,
    QUESTION_TOKENS,
    SENTENCE_TOKENS,
    Case,
    Context,
)
from model.network.amif import AnswerInputs, ContextInputs
from model.network.metadata import DeepFM
from model.runtime import to_device
from model.text.claims import split_polarity
from model.text.quotes import straighten
from model.text.vectors import WordVectors
from model.triage.cues import answer_cues
from model.triage.thread import thread_features

_CHARACTERS_PER_TOKEN = 12
# Stands for a text that has no tokens, such as one of control characters.
_BLANK = [1]

Tensors = TypeVar("Tensors", bound=tuple[torch.Tensor, ...])


class Tokens(NamedTuple):
    ids: list[int]
    cut: bool


class ContextTokens(NamedTuple):
    question: Tokens
    sentences: list[Tokens]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.question.ids), max((len(s.ids) for s in self.sentences), default=1)


class AnswerFeatures(NamedTuple):
    tokens: Tokens
    polarity: int
    fields: tuple[int, ...]
    wording: tuple[float, ...]
    thread: tuple[float, ...]


def tokenize(vectors: WordVectors, texts: Iterable[str], limit: int) -> dict[str, Tokens]:
    tokens = {}
    for text in dict.fromkeys(texts):
        read = _opening(text, limit)
        ids = vectors.tokenizer.ids(read)
        tokens[text] = Tokens(ids[:limit] or _BLANK, len(ids) > limit or len(text) > len(read))
    return tokens


def token_offsets(vectors: WordVectors, text: str, limit: int) -> list[tuple[int, int]]:
    """Where in the text each token of `tokenize` stands."""
    read = _opening(text, limit)
    return vectors.tokenizer.offsets(read)[:limit] or [(0, len(read))]


def _opening(text: str, limit: int) -> str:
    return straighten(text[: limit * _CHARACTERS_PER_TOKEN])


def context_tokens(vectors: WordVectors, contexts: Sequence[Context]) -> list[ContextTokens]:
    questions = tokenize(vectors, (c.question for c in contexts), QUESTION_TOKENS)
    sentences = tokenize(vectors, (s for c in contexts for s in c.evidence), SENTENCE_TOKENS)
    return [
        ContextTokens(questions[c.question], [sentences[s] for s in c.evidence]) for c in contexts
    ]


def answer_features(
    vectors: WordVectors, metadata: DeepFM, cases: Sequence[Case], question_lengths: Iterable[int]
) -> list[AnswerFeatures]:
    tokens = tokenize(vectors, (case.answer for case in cases), ANSWER_TOKENS)
    return [
        AnswerFeatures(
            tokens[case.answer],
            split_polarity(case.answer)[0],
            metadata.fields(case, question_length, len(tokens[case.answer].ids)),
            answer_cues(case.answer),
            thread_features(case.answer, case.thread),
        )
        for case, question_length in zip(cases, question_lengths, strict=True)
    ]


def context_inputs(contexts: Sequence[ContextTokens]) -> ContextInputs:
    """A product's sentences come up for many of its questions, and are encoded once."""
    rows: dict[tuple[int, ...], int] = {(): 0}

    def row(tokens: Tokens) -> int:
        return rows.setdefault(tuple(tokens.ids), len(rows))

    questions = [row(context.question) for context in contexts]
    sentences = [[row(sentence) for sentence in context.sentences] for context in contexts]
    return ContextInputs(
        padded(list(rows)), torch.tensor(questions), padded(sentences, MAX_SENTENCES)
    )


def answer_inputs(answers: Sequence[AnswerFeatures]) -> AnswerInputs:
    return AnswerInputs(
        padded([answer.tokens.ids for answer in answers]),
        torch.tensor([answer.polarity for answer in answers]),
        torch.tensor([answer.fields for answer in answers]),
        torch.from_numpy(np.array([a.wording + a.thread for a in answers], np.float32)),
    )


def on_device(tensors: Tensors, device: torch.device) -> Tensors:
    return type(tensors)(*(to_device(tensor, device) for tensor in tensors))
