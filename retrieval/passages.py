"""Texts split, tokenised and embedded once, and kept for the next question."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from retrieval.aspects import stated_aspects
from retrieval.splitting import split_sentences
from retrieval.terms import content_words, terms

Embed = Callable[[Sequence[str]], NDArray[np.floating[Any]]]

# Vectors are kept as bytes: a quarter of the memory, and their dot products are exact in float32,
# so that a score does not depend on how the sum was ordered.
VECTOR_SCALE = 400
_MOST_SENTENCES_KEPT = 100_000  # about 80 MB

# "Yes, it does." answered some other question, and would mislead as evidence for this one.
_BARE_REPLY = frozenset(terms("yes yeah yep no nope not doesn don isn sure sorry unfortunately"))

SENTENCE_FACTS = np.dtype([("term_count", "i4"), ("aspects", "i4"), ("is_question", "i4")])


class Passage(msgspec.Struct, frozen=True, gc=False):
    """The sentences of one text."""

    sentences: tuple[str, ...]
    term_hashes: bytes
    """int64: each sentence's distinct terms, one sentence after another."""
    facts: bytes
    """One `SENTENCE_FACTS` a sentence. Bytes join many times faster than small arrays."""
    vectors: bytes


class Passages:
    """Keyed by the text itself, so an edited document is never served from here."""

    def __init__(self, embed: Embed) -> None:
        self._embed = embed
        self._kept: LRUCache[str, Passage] = LRUCache(
            _MOST_SENTENCES_KEPT, lambda passage: len(passage.sentences) + 1
        )

    def prepare(self, texts: Iterable[str]) -> dict[str, Passage]:
        passages, new = {}, {}
        for text in set(texts):
            if (kept := self._kept.get(text)) is None:
                split = ((sentence, terms(sentence)) for sentence in split_sentences(text))
                new[text] = {s: found for s, found in split if not _BARE_REPLY.issuperset(found)}
            else:
                passages[text] = kept
        vectors, start = self.vectors(list(chain.from_iterable(new.values()))), 0
        for text, sentences in new.items():
            end = start + len(sentences)
            passages[text] = self._kept[text] = _passage(sentences, vectors[start:end])
            start = end
        return passages

    def vectors(self, texts: Sequence[str]) -> NDArray[np.int8]:
        if not texts:
            return np.empty((0, 0), np.int8)
        # A mean of word vectors follows the topic better without the stop words.
        unit = self._embed([" ".join(content_words(text)) for text in texts])
        scaled = np.rint(unit * VECTOR_SCALE).clip(-127, 127)
        return np.asarray(scaled, np.int8)


def term_hashes(found: Iterable[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, found), np.int64)


def _passage(sentences: dict[str, list[str]], vectors: NDArray[np.int8]) -> Passage:
    distinct = [set(found) for found in sentences.values()]
    facts = [
        (len(unique), stated_aspects(found), sentence.endswith("?"))
        for (sentence, found), unique in zip(sentences.items(), distinct, strict=True)
    ]
    return Passage(
        sentences=tuple(sentences),
        term_hashes=term_hashes(chain.from_iterable(distinct)).tobytes(),
        facts=np.array(facts, SENTENCE_FACTS).tobytes(),
        vectors=vectors.tobytes(),
    )
