"""A batch of questions in, each one's evidence out."""

import asyncio
import hashlib
import threading
from collections.abc import Mapping, Sequence

from retrieval.passages import Embed, Passages
from retrieval.picking import RULE_VERSION, Pool
from retrieval.records import Document, Query, Sentence
from retrieval.store import Search, Store
from retrieval.terms import search_words

_MOST_QUESTION_CHARACTERS = 1_000

Question = tuple[str, str]  # a product's id and the question's text


class Retriever:
    def __init__(self, store: Store, embed: Embed) -> None:
        self._store = store
        self._passages = Passages(embed)
        self._lock = threading.Lock()  # calls may overlap, and share the passages
        self.identity = hashlib.sha256(f"{RULE_VERSION}:{store.identity}".encode()).hexdigest()

    async def retrieve(self, queries: Sequence[Query]) -> list[list[Sentence]]:
        """At most five sentences a query, best first, whatever else is in the batch."""
        if not queries:
            return []
        questions = list(dict.fromkeys(map(_question, queries)))
        found = await self._store.search([Search(p, search_words(text)) for p, text in questions])
        # Off the event loop: a batch of documents not seen before takes a while.
        return await asyncio.to_thread(
            self._pick, queries, dict(zip(questions, found, strict=True))
        )

    def _pick(
        self, queries: Sequence[Query], found: Mapping[Question, list[Document]]
    ) -> list[list[Sentence]]:
        found = {question: documents for question, documents in found.items() if documents}
        with self._lock:
            passages = self._passages.prepare(d.text for some in found.values() for d in some)
            vectors = self._passages.vectors([text for _, text in found])
        ranked = {}
        for (question, documents), vector in zip(found.items(), vectors, strict=True):
            pool = Pool(documents, passages)
            ranked[question] = pool, pool.rank(question[1], vector)
        picked = {}
        for query in set(queries):
            if entry := ranked.get(_question(query)):
                pool, ranking = entry
                picked[query] = pool.pick(ranking, query.exclude_answer_id)
        return [list(picked.get(query, ())) for query in queries]


def _question(query: Query) -> Question:
    return query.product_id, query.question[:_MOST_QUESTION_CHARACTERS]
