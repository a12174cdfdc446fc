"""Start-up checks of a shop's index, for mistakes that would otherwise pass as "no evidence".

They need no more than the `read` privilege.
"""

from typing import Any
from urllib.parse import quote

from retrieval.client import Client, Rejected, index_path
from retrieval.errors import RetrievalError
from retrieval.sources import Source

_EXACT_TYPES = {"keyword", "constant_keyword", "wildcard", "long", "integer", "unsigned_long"}
_CONTAINER_TYPES = {"object", "nested", "flattened", "flat_object"}

Capabilities = dict[str, dict[str, Any]]  # field name, then type, to what it can do


async def check_source(client: Client, source: Source) -> None:
    try:
        fields = await _capabilities(client, source)
        _check_product_field(source.product_field, fields)
        for name in {*source.text_fields, source.id_field} - {"_id"}:
            _check_stored_field(name, fields)
        await _check_filter(client, source)
    except Rejected as error:
        problem = error.reason
    except _Mistake as error:
        problem = str(error)
    else:
        return
    raise RetrievalError(f"AMIF_EVIDENCE_SOURCES, index {source.index}: {problem}")


async def count_documents(client: Client, index: str, query: object = None) -> int:
    body = {"query": query or {"match_all": {}}}
    return int((await client.call("POST", f"{index_path(index)}/_count", body))["count"])


class _Mistake(Exception):
    pass


async def _capabilities(client: Client, source: Source) -> Capabilities:
    names = {source.product_field, source.id_field, *source.text_fields}
    patterns = ",".join(sorted({name.partition(".")[0] + "*" for name in names}))
    path = f"{index_path(source.index)}/_field_caps?fields={quote(patterns, safe='*,')}"
    reply = await client.call("GET", path)
    if not reply.get("indices"):
        raise _Mistake("no such index")
    return dict(reply["fields"])


def _check_product_field(name: str, fields: Capabilities) -> None:
    if name == "_id":
        return
    types = _types(name, fields)
    if any("nested" in fields.get(parent, {}) for parent in _parents(name)):
        raise _Mistake(f"product_field {name} is inside a nested field, which is not supported")
    if not _EXACT_TYPES.issuperset(types):
        exact = [f for f in fields if f.startswith(f"{name}.") and "keyword" in fields[f]]
        raise _Mistake(
            f"product_field {name} has type {' and '.join(types)} and cannot be matched exactly: "
            + (f"use {exact[0]}" if exact else "it must be a keyword or a whole number")
        )
    if not all(type_["searchable"] for type_ in types.values()):
        raise _Mistake(f"product_field {name} is not indexed")


def _check_stored_field(name: str, fields: Capabilities) -> None:
    for parent in _parents(name):
        types = set(fields.get(parent, {}))
        if types & {"flattened", "flat_object"}:  # its keys are not in the mapping
            return
        if types - _CONTAINER_TYPES:
            raise _Mistake(f"{name} is a multi-field, whose text is not stored: use {parent}")
    _types(name, fields)


async def _check_filter(client: Client, source: Source) -> None:
    if (
        source.filter
        and not await count_documents(client, source.index, source.filter)
        and await count_documents(client, source.index)
    ):
        raise _Mistake("the filter matches none of its documents")


def _types(name: str, fields: Capabilities) -> dict[str, Any]:
    if name not in fields:
        raise _Mistake(f"it has no field {name}")
    return fields[name]


def _parents(name: str) -> list[str]:
    return [name[:end] for end, character in enumerate(name) if character == "."]
