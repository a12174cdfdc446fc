"""The step that both stores share: the best five sentences among a product's documents."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from retrieval.aspects import asked_aspects
from retrieval.passages import SENTENCE_FACTS, VECTOR_SCALE, Passage, term_hashes
from retrieval.records import KINDS, LISTING_KINDS, Document, Sentence
from retrieval.terms import terms

RULE_VERSION = 1
"""Part of every cache key: raise it when a change in this package can change what is picked."""

MOST_SENTENCES = 5
LISTING_PLACES = 2
_MOST_QUESTION_TERMS = 64
_MOST_CANDIDATES = 200  # bounds the search for five that differ
_NEAR_DUPLICATE_OVERLAP = 0.8
_NEGATION = re.compile(r"\b(?:no|not|non|never|cannot|without)\b|n['\u2019]t\b", re.IGNORECASE)

# Fitted by `benchmarks/picking.py --fit`.
WEIGHTS = {
    "shared_terms": 2.67,
    "similarity": 8.7,
    "aspect": 1.34,
    "length": -0.24,
    "is_question": -0.31,
    "is_listing": 0.39,
}
_WEIGHTS = np.array(list(WEIGHTS.values()))
_KIND_NUMBERS = {kind: number for number, kind in enumerate(KINDS)}


class Pool:
    """The candidate sentences for one question, in an order that no store has a say in."""

    def __init__(self, documents: Iterable[Document], passages: Mapping[str, Passage]) -> None:
        self.documents = sorted(documents, key=lambda d: (_KIND_NUMBERS[d.kind], d.doc_id, d.text))
        self._passages = [passages[document.text] for document in self.documents]
        self.texts = list(chain.from_iterable(passage.sentences for passage in self._passages))
        sizes = [len(passage.sentences) for passage in self._passages]
        self.owners = np.arange(len(sizes)).repeat(sizes)
        self._listing_size = sum(
            size for d, size in zip(self.documents, sizes, strict=True) if d.kind in LISTING_KINDS
        )

    def features(self, question: str, vector: NDArray[np.int8]) -> NDArray[np.float64]:
        """A row for each of `WEIGHTS`, a column for each sentence."""
        size = len(self.texts)
        facts = np.frombuffer(b"".join([p.facts for p in self._passages]), SENTENCE_FACTS)
        vectors = np.frombuffer(b"".join([p.vectors for p in self._passages]), np.int8)
        products = vectors.reshape(size, -1).astype(np.float32) @ vector.astype(np.float32)
        asked = list(dict.fromkeys(terms(question)))[:_MOST_QUESTION_TERMS]
        return np.array(
            [
                self._shared_terms(asked, facts["term_count"]),
                products / VECTOR_SCALE**2,
                facts["aspects"] & asked_aspects(asked) != 0,
                np.log(facts["term_count"]),
                facts["is_question"],
                np.arange(size) < self._listing_size,
            ],
            np.float64,
        )

    def rank(self, question: str, vector: NDArray[np.int8]) -> list[int]:
        if not self.texts:
            return []
        scores = (self.features(question, vector) * _WEIGHTS[:, None]).sum(axis=0)
        order: list[int] = np.argsort(-scores, kind="stable").tolist()
        return order

    def pick(self, ranking: Sequence[int], exclude_answer_id: str | None) -> list[Sentence]:
        """The listing's best sentences first take their places; the rest go to whoever is best."""
        listing = [number for number in ranking if number < self._listing_size]
        picked: dict[int, Sentence] = {}
        for candidates, places in ((listing, LISTING_PLACES), (ranking, MOST_SENTENCES)):
            for number in candidates[:_MOST_CANDIDATES]:
                if len(picked) == places:
                    break
                document, text = self.documents[self.owners[number]], self.texts[number]
                if document.kind == "answer" and document.doc_id == exclude_answer_id:
                    continue
                if not any(_says_the_same(text, other.text) for other in picked.values()):
                    picked[number] = Sentence(document.doc_id, document.kind, text)
        return [picked[number] for number in sorted(picked, key=ranking.index)]

    def _shared_terms(self, asked: list[str], counts: NDArray[np.int32]) -> NDArray[np.float64]:
        """The share of the question's terms in each sentence. Terms rare in this pool weigh most,
        so that the product's own name counts for little."""
        size = len(counts)
        hashes = np.frombuffer(b"".join([p.term_hashes for p in self._passages]), np.int64)
        term, position = np.nonzero(term_hashes(asked)[:, None] == hashes)
        if not len(term):
            return np.zeros(size)
        frequency = np.bincount(term, minlength=len(asked))
        rarity = np.log1p((size - frequency + 0.5) / (frequency + 0.5))
        sentence = counts.cumsum().searchsorted(position, "right")
        return np.asarray(np.bincount(sentence, rarity[term], size) / rarity.sum(), np.float64)


def _says_the_same(first: str, second: str) -> bool:
    """Sentences that differ in a number or a negation never do."""
    (ours, our_claim), (theirs, their_claim) = _wording(first), _wording(second)
    overlap = len(ours & theirs) / len(ours | theirs)
    return our_claim == their_claim and overlap >= _NEAR_DUPLICATE_OVERLAP


@lru_cache(maxsize=4096)
def _wording(sentence: str) -> tuple[frozenset[str], tuple[frozenset[str], bool]]:
    found = frozenset(terms(sentence))
    numbers = frozenset(term for term in found if term.isdecimal())
    return found, (numbers, bool(_NEGATION.search(sentence)))
