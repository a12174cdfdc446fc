"""One search of one index for one product: its request, and its hits as documents."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from retrieval.markup import plain_text
from retrieval.records import (
    LISTING_KINDS,
    MAX_DOCUMENT_CHARACTERS,
    MAX_ID_BYTES,
    SHOPPER_KINDS,
    Document,
)
from retrieval.sources import Source
from retrieval.store import Search, quota
from retrieval.terms import terms

Json = dict[str, Any]


class Shelf(Protocol):
    index: str
    is_listing: bool

    def request(self, search: Search) -> Json: ...

    def documents(self, hit: Json, product_id: str) -> Iterator[Document]: ...


class OwnShelf:
    """The listing's or the shoppers' side of the index that `amif index` fills."""

    def __init__(self, index: str, *, is_listing: bool) -> None:
        self.index = index
        self.is_listing = is_listing
        self._kinds = LISTING_KINDS if is_listing else SHOPPER_KINDS

    def request(self, search: Search) -> Json:
        filters = [{"term": {"product_id": search.product_id}}, {"terms": {"kind": self._kinds}}]
        body = _request(filters, " ".join(terms(search.words)), ["terms"], quota(self.is_listing))
        return body | {"_source": ["kind", "text"], "sort": ["_score", "doc_id"]}

    def documents(self, hit: Json, product_id: str) -> Iterator[Document]:
        yield Document(hit["_id"], product_id, hit["_source"]["kind"], hit["_source"]["text"])


class ShopShelf:
    """A shop's own index, in which one hit may hold a title, a description and more."""

    def __init__(self, source: Source) -> None:
        self.index = source.index
        self._source = source
        self.is_listing = source.is_listing

    def request(self, search: Search) -> Json:
        source = self._source
        # Lenient, so that an id with letters finds nothing in a numeric field instead of failing.
        product = {"match": {source.product_field: {"query": search.product_id, "lenient": True}}}
        filters = [product, source.filter] if source.filter else [product]
        body = _request(filters, search.words, list(source.text_fields), quota(self.is_listing))
        return body | {"_source": [*source.text_fields, *{source.id_field} - {"_id"}]}

    def documents(self, hit: Json, product_id: str) -> Iterator[Document]:
        stored = hit.get("_source", {})
        doc_id = str(next(_values(stored, self._source.id_field), hit["_id"]))[:MAX_ID_BYTES]
        for field, kind in self._source.text_fields.items():
            values = _values(stored, field)
            if kind == "attribute":  # "red" says little without "colour"
                label = field.rpartition(".")[2]
                values = (v if isinstance(v, dict) else {label: v} for v in values)
            lines = map(_describe, values)
            if text := plain_text("\n".join(lines)[:MAX_DOCUMENT_CHARACTERS]):
                yield Document(doc_id, product_id, kind, text)


def own_shelves(index: str) -> list[Shelf]:
    return [OwnShelf(index, is_listing=True), OwnShelf(index, is_listing=False)]


def _request(filters: Sequence[object], words: str, fields: list[str], size: int) -> Json:
    ranking = {"query": words, "fields": fields, "type": "most_fields", "lenient": True}
    query = {"filter": filters, "should": [{"multi_match": ranking}], "minimum_should_match": 0}
    return {"query": {"bool": query}, "size": size, "track_total_hits": False}


def _values(stored: object, path: str) -> Iterator[object]:
    """The values at a dotted path, through lists and through keys that hold dots themselves."""
    if isinstance(stored, list):
        for item in stored:
            yield from _values(item, path)
    elif not path:
        if stored is not None:
            yield stored
    elif isinstance(stored, dict):
        for key, value in stored.items():
            if path == key or path.startswith(f"{key}."):
                yield from _values(value, path[len(key) + 1 :])


def _describe(value: object) -> str:
    """A stored value as text. Attributes become lines such as "colour: red"."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_describe, value))
    if not isinstance(value, dict):
        return str(value)
    name = value.get("name", value.get("key"))
    if name and "value" in value:
        value = {str(name): value["value"]}
    filled = ((key, item) for key, item in sorted(value.items()) if item not in (None, "", []))
    return "\n".join(f"{key.replace('_', ' ')}: {_describe(item)}" for key, item in filled)
