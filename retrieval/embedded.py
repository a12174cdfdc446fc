"""A catalogue in memory, ranked as Elasticsearch ranks the index that `amif index` fills."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import msgspec
import numpy as np
from cachetools import LRUCache

from retrieval.records import LISTING_KINDS, Document, DocumentDeletion
from retrieval.store import MOST_LISTING_DOCUMENTS, MOST_SHOPPER_DOCUMENTS, Search
from retrieval.terms import terms

_K1, _B = 1.2, 0.75  # Lucene's BM25 defaults
_MOST_POSTINGS_KEPT = 2_000_000

Shelf = tuple[str, bool]  # a product, and whether these are its listing's documents


class EmbeddedStore:
    def __init__(self, changes: Iterable[Document | DocumentDeletion]) -> None:
        latest = {change.doc_id: change for change in changes}
        self._documents = [d for _, d in sorted(latest.items()) if isinstance(d, Document)]
        self._shelves: defaultdict[Shelf, list[Document]] = defaultdict(list)
        for document in self._documents:
            self._shelves[document.product_id, document.kind in LISTING_KINDS].append(document)
        self._postings: LRUCache[Shelf, _Postings] = LRUCache(
            _MOST_POSTINGS_KEPT, lambda postings: min(len(postings.terms), _MOST_POSTINGS_KEPT)
        )

    @cached_property
    def identity(self) -> str:
        return "embedded:" + hashlib.sha256(msgspec.json.encode(self._documents)).hexdigest()

    async def search(self, searches: Sequence[Search]) -> list[list[Document]]:
        return [
            self._best((product_id, True), words, MOST_LISTING_DOCUMENTS)
            + self._best((product_id, False), words, MOST_SHOPPER_DOCUMENTS)
            for product_id, words in searches
        ]

    def _best(self, shelf: Shelf, words: str, most: int) -> list[Document]:
        documents = self._shelves.get(shelf, [])
        if len(documents) <= most:
            return documents
        if (postings := self._postings.get(shelf)) is None:
            postings = self._postings[shelf] = _Postings(documents, self._corpus.mean_length)
        scores = np.zeros(len(documents))
        for term in terms(words):
            found = postings.find(term)
            scores[postings.documents[found]] += self._corpus.idf(term) * postings.weights[found]
        return [documents[i] for i in np.argsort(-scores, kind="stable")[:most]]

    @cached_property
    def _corpus(self) -> "_Corpus":
        return _Corpus(self._documents)


class _Corpus:
    """The statistics that BM25 takes from the whole catalogue."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._frequencies: Counter[str] = Counter()
        self._size = length = 0
        for document in documents:
            if found := terms(document.text):
                self._frequencies.update(set(found))
                self._size += 1
                length += len(found)
        self.mean_length = length / self._size if self._size else 1.0

    def idf(self, term: str) -> float:
        frequency = self._frequencies[term]
        return math.log(1 + (self._size - frequency + 0.5) / (frequency + 0.5))


class _Postings:
    """One shelf's inverted index: (term, document, weight), sorted by the term's hash."""

    def __init__(self, documents: Sequence[Document], mean_length: float) -> None:
        rows = []
        for number, document in enumerate(documents):
            found = terms(document.text)
            norm = _K1 * (1 - _B + _B * _stored_length(len(found)) / mean_length)
            rows += [(hash(term), number, n / (n + norm)) for term, n in Counter(found).items()]
        table = np.array(sorted(rows), dtype=[("t", "i8"), ("d", "i4"), ("w", "f4")])
        self.terms, self.documents, self.weights = (table[column].copy() for column in "tdw")

    def find(self, term: str) -> slice:
        key = hash(term)
        return slice(self.terms.searchsorted(key), self.terms.searchsorted(key, "right"))


def _stored_length(length: int) -> int:
    """Lucene keeps a length in one byte: exact to 24, then four significant bits."""
    if length <= 24:
        return length
    dropped = max((length - 24).bit_length() - 4, 0)
    return 24 + ((length - 24) >> dropped << dropped)
