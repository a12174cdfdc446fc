"""The feature families of the product classifiers. Fitting and serving both read them here."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np

from model.text.quotes import straighten
from model.triage import cues
from model.triage.text import MAX_CHARACTERS, normalise, polarity, query, word_set
from model.triage.thread import shared_words

Embed = Callable[[Sequence[str]], np.ndarray]

_OPENING_WORDS = 6
_SENTENCE = re.compile(r"\w[^.!?]*(?:\.\d[^.!?]*)*[.!? ]*")
_PLEASANTRIES = word_set("gift present grandson granddaughter sorry thanks luck hope")
_COMMITMENTS = word_set("think guess believe should probably works fits about")


class Sparse(NamedTuple):
    """A matrix of `shape`, as entries that add up where they coincide."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    shape: tuple[int, int]


@dataclass
class Batch:
    """Questions, with an answer each when answers are being classified."""

    embed: Embed
    questions: Sequence[str]
    answers: Sequence[str] = ()

    @cached_property
    def queries(self) -> list[str]:
        return [query(question) for question in self.questions]

    @cached_property
    def answer_words(self) -> list[list[str]]:
        return [cues.mark_disclaimers(answer).split() for answer in self.answers]

    @cached_property
    def sentences(self) -> list[list[tuple[str, str]]]:
        return list(map(sentence_roles, self.answers))


Families = Mapping[str, Callable[[Batch], np.ndarray | Sparse]]


def hashed_ngrams(texts: Sequence[Sequence[str]], width: int) -> Sparse:
    """Words and word pairs, scaled so that a text's length does not matter."""
    lengths = np.array([len(words) + 2 for words in texts])
    words = chain.from_iterable(("^", *words, "$") for words in texts)
    hashes = np.fromiter(map(crc32, map(str.encode, words)), np.int64)
    rows = np.repeat(np.arange(len(texts)), lengths)
    within_text = rows[1:] == rows[:-1]
    pairs = (hashes[:-1] * 1_000_003 + hashes[1:])[within_text]
    rows = np.concatenate([rows, rows[1:][within_text]])
    columns = np.concatenate([hashes, pairs]) % width
    return Sparse(rows, columns, 1.4 / np.sqrt(lengths[rows]), (len(texts), width))


def sentence_roles(answer: str) -> list[tuple[str, str]]:
    """What each sentence does. One claim among the apologies makes the answer a claim."""
    return [(_role(text), text) for text in _SENTENCE.findall(cues.mark_disclaimers(answer))]


def _asserted_words(sentences: list[tuple[str, str]]) -> list[str]:
    return " ".join(text for role, text in sentences if role not in ("asks", "disclaims")).split()


def _role(sentence: str) -> str:
    if "?" in sentence:
        return "asks"
    words = sentence.split()
    if cues.IGNORANT in words or cues.UNTRIED in words:
        return "qualifies" if "but" in words else "disclaims"
    if words[0] in ("yes", "no"):
        return "decides"
    if not _PLEASANTRIES.isdisjoint(words):
        return "chats"
    return "states" if _COMMITMENTS.isdisjoint(words) else "commits"


def _fit_to_question(question: str, answer: str) -> tuple[float, ...]:
    """Whether the answer takes up the question's words, and holds the type of thing asked for."""
    shared, words = shared_words(question, answer), normalise(answer)
    expected = cues.expected_answer_type(question)
    return (
        shared == 0,
        min(shared, 4) / 4,
        expected == "number" and any(word[0].isdigit() for word in words),
        expected == "yes_no" and polarity(answer) != 0,
        expected == "yes_no",
    )


def _table(cue: Callable[..., Sequence[float]], *texts: Sequence[str]) -> np.ndarray:
    return 0.7 * np.array(list(map(cue, *texts)), np.float64)


# The constants set how strongly the fit's one penalty holds each family back.
QUESTION_FAMILIES: Families = {
    "words": lambda batch: hashed_ngrams(list(map(normalise, batch.queries)), 2**15),
    "embedding": lambda batch: 1.5 * batch.embed(batch.queries),
    "answer_type": lambda batch: _table(cues.answer_type_cues, batch.queries),
    "linguistic": lambda batch: _table(cues.linguistic_cues, batch.questions),
    "style": lambda batch: _table(cues.style_cues, batch.questions),
}
ANSWER_FAMILIES: Families = {
    "words": lambda batch: hashed_ngrams(batch.answer_words, 2**15),
    "opening": lambda batch: hashed_ngrams(
        [words[:_OPENING_WORDS] for words in batch.answer_words], 2**13
    ),
    "sentence_roles": lambda batch: hashed_ngrams(
        [[role for role, _ in sentences] for sentences in batch.sentences], 2**10
    ),
    "asserted": lambda batch: hashed_ngrams(list(map(_asserted_words, batch.sentences)), 2**15),
    "cues": lambda batch: _table(cues.answer_cues, batch.answers),
    "fit_to_question": lambda batch: _table(_fit_to_question, batch.questions, batch.answers),
    "embedding": lambda batch: batch.embed([straighten(a[:MAX_CHARACTERS]) for a in batch.answers]),
}
