"""A catalogue in memory, ranked as Elasticsearch ranks the index that `amif index` fills."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, count

import msgspec
import numpy as np

from retrieval.records import LISTING_KINDS, Document, DocumentDeletion
from retrieval.store import Search, quota
from retrieval.terms import terms

_K1, _B = 1.2, 0.75  # Lucene's BM25 defaults

Shelf = tuple[str, bool]  # a product, and whether these are its listing's documents


class EmbeddedStore:
    def __init__(self, changes: Iterable[Document | DocumentDeletion]) -> None:
        latest = {change.doc_id: change for change in changes}
        shelves: defaultdict[Shelf, list[Document]] = defaultdict(list)
        for _, document in sorted(latest.items()):
            if isinstance(document, Document):
                shelves[document.product_id, document.kind in LISTING_KINDS].append(document)
        self._documents: list[Document] = []
        self._shelves: dict[Shelf, slice] = {}
        for shelf, documents in shelves.items():
            first = len(self._documents)
            self._documents += documents
            self._shelves[shelf] = slice(first, len(self._documents))
        # Built now, so that processes forked later share it.
        crowded = any(len(some) > quota(listing) for (_, listing), some in shelves.items())
        self._index = _Index([document.text for document in self._documents if crowded])

    @cached_property
    def identity(self) -> str:
        return "embedded:" + hashlib.sha256(msgspec.json.encode(self._documents)).hexdigest()

    async def search(self, searches: Sequence[Search]) -> list[list[Document]]:
        return [self._best(search, True) + self._best(search, False) for search in searches]

    def _best(self, search: Search, listing: bool) -> list[Document]:
        shelf = self._shelves.get((search.product_id, listing), slice(0, 0))
        if shelf.stop - shelf.start <= quota(listing):
            return self._documents[shelf]
        best = np.argsort(-self._index.scores(search.words, shelf), kind="stable")
        return [self._documents[shelf.start + at] for at in best[: quota(listing)].tolist()]


class _Index:
    """BM25 over numbered texts. A posting is one number: its term, and then its text."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._size = max(len(texts), 1)
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        lengths: list[int] = []

        def numbered(text: str) -> Iterable[int]:
            lengths.append(len(found := terms(text)))
            return map(numbers.__getitem__, found)

        postings = np.fromiter(chain.from_iterable(map(numbered, texts)), np.int64) * self._size
        postings += np.arange(len(texts)).repeat(lengths)
        self._numbers = dict(numbers)
        self._postings, repeats = np.unique(postings, return_counts=True)

        filled = max(sum(map(bool, lengths)), 1)
        stored = np.array(list(map(_stored_length, lengths)))
        norms = _K1 * (1 - _B + _B * stored * filled / max(sum(lengths), 1))
        self._weights = (repeats / (repeats + norms[self._postings % self._size])).astype("f4")
        frequencies = np.bincount(self._postings // self._size)
        self._rarity = np.log(1 + (filled - frequencies + 0.5) / (frequencies + 0.5))

    def scores(self, words: str, texts: slice) -> np.ndarray:
        scores = np.zeros(texts.stop - texts.start)
        for term in terms(words):
            if (number := self._numbers.get(term)) is not None:
                first = number * self._size + texts.start
                found = slice(*self._postings.searchsorted((first, first + len(scores))))
                scores[self._postings[found] - first] += self._rarity[number] * self._weights[found]
        return scores


def _stored_length(length: int) -> int:
    """Lucene keeps a length in one byte: exact to 24, then four significant bits."""
    if length <= 24:
        return length
    dropped = max((length - 24).bit_length() - 4, 0)
    return 24 + ((length - 24) >> dropped << dropped)
