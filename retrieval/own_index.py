"""The index for shops that have none: created by `amif init`, filled by `amif index`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import asdict

from retrieval.client import Client, Rejected, index_path
from retrieval.errors import RetrievalError
from retrieval.records import Document, DocumentDeletion
from retrieval.terms import terms

FORMAT_VERSION = 1
"""Raise it with any change to the mapping or to `terms`."""
_BULK_DOCUMENTS, _BULK_CHARACTERS = 1_000, 2_000_000

_DEFINITION = {
    # One shard gives every product the same term statistics, as the embedded store does.
    "settings": {"number_of_shards": 1, "auto_expand_replicas": "0-1"},
    "mappings": {
        "_meta": {"amif_format": FORMAT_VERSION},
        "dynamic": "strict",
        "properties": {
            "doc_id": {"type": "keyword"},
            "product_id": {"type": "keyword"},
            "kind": {"type": "keyword"},
            "text": {"type": "text", "index": False},
            # Stemmed by us, so that every server and the embedded store see the same terms.
            "terms": {"type": "text", "analyzer": "whitespace", "index_options": "freqs"},
        },
    },
}

Change = Document | DocumentDeletion


class OwnIndex:
    def __init__(self, client: Client, name: str) -> None:
        self._client = client
        self._name = name
        self._path = index_path(name)

    async def create(self) -> None:
        """Safe to repeat, and leaves an index that we did not create alone."""
        try:
            await self._client.call("PUT", self._path, _DEFINITION)
        except Rejected as error:
            if "already exists" not in error.reason:
                raise RetrievalError(f"cannot create index {self._name}: {error.reason}") from None
            await self.check()

    async def check(self) -> None:
        try:
            indexes = await self._client.call("GET", f"{self._path}/_mapping")
        except Rejected as error:
            raise RetrievalError(
                f"cannot read index {self._name} at {self._client.address} ({error.reason}): "
                "run `amif index CATALOG`, or name your own indexes in AMIF_EVIDENCE_SOURCES"
            ) from None
        for index in indexes.values():
            if index["mappings"].get("_meta", {}).get("amif_format") != FORMAT_VERSION:
                raise RetrievalError(
                    f"index {self._name} was not created by this version of amif: choose another "
                    "AMIF_EVIDENCE_INDEX, or describe it in AMIF_EVIDENCE_SOURCES"
                )

    async def apply(self, changes: Iterable[Change]) -> Counter[str]:
        """Counts what was created, updated, deleted and not_found. Searches see it on return."""
        results: Counter[str] = Counter()
        try:
            for chunk in _chunks(changes):
                results.update(await self._bulk(chunk))
            await self._client.call("POST", f"{self._path}/_refresh")
        except Rejected as error:
            raise RetrievalError(f"cannot write to index {self._name}: {error.reason}") from None
        return results

    async def _bulk(self, chunk: list[Change]) -> list[str]:
        lines: list[Any] = []
        for change in chunk:
            if isinstance(change, Document):
                stored = asdict(change) | {"terms": " ".join(terms(change.text))}
                lines += [{"index": {"_id": change.doc_id}}, stored]
            else:
                lines.append({"delete": {"_id": change.doc_id}})

        # The whole chunk goes again if any item fails, which keeps one id's changes in order.
        async def attempt() -> list[str]:
            reply = await self._client.send_lines(f"{self._path}/_bulk", lines)
            items = [item for action in reply["items"] for item in action.values()]
            for item in items:
                if "error" in item:
                    self._client.raise_for(item["status"], item["error"])
            return [item["result"] for item in items]

        return await self._client.patiently(attempt)


def _chunks(changes: Iterable[Change]) -> Iterator[list[Change]]:
    chunk: list[Change] = []
    characters = 0
    for change in changes:
        chunk.append(change)
        characters += len(change.text) if isinstance(change, Document) else 0
        if len(chunk) == _BULK_DOCUMENTS or characters >= _BULK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
