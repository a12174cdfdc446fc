"""Answers and catalogue documents from files."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
from cachetools import FIFOCache

from retrieval.records import KINDS, MAX_DOCUMENT_CHARACTERS, Document, DocumentDeletion
from worker.events.answer import Answer, Deletion
from worker.events.decoding import AnswerDecoder
from worker.events.fields import Fields, InvalidRecord
from worker.files.columns import Columns
from worker.files.formats import read_file
from worker.files.rows import BadRow, Row
from worker.settings.input import AnswerField, CatalogField, InputSettings

_RECENT_DOCUMENTS = 100_000

Record = TypeVar("Record")
OnBadRow = Callable[[BadRow], None]


def read_rows(path: Path, settings: InputSettings) -> Iterator[Row | BadRow]:
    """The rows of a file of answers, under the shop's own field names and not yet checked."""
    required = ["answer_id", "product_id", "question", "answer"]
    columns = _columns(get_args(AnswerField), required, settings.answer_fields, "ANSWER")
    return read_file(path, columns, settings.file_encoding)


def read_answers(
    path: Path, settings: InputSettings, on_bad_row: OnBadRow
) -> Iterator[tuple[Row, Answer | Deletion]]:
    return _convert(read_rows(path, settings), AnswerDecoder(settings).convert, on_bad_row)


def read_catalog(
    path: Path, settings: InputSettings, on_bad_row: OnBadRow
) -> Iterator[Document | DocumentDeletion]:
    required = ["doc_id", "product_id", "text", *([] if settings.catalog_kind else ["kind"])]
    columns = _columns(get_args(CatalogField), required, settings.catalog_fields, "CATALOG")
    rows = read_file(path, columns, settings.file_encoding)
    products: FIFOCache[str, str] = FIFOCache(_RECENT_DOCUMENTS)

    def convert(row: Mapping[str, Any]) -> Document | DocumentDeletion:
        fields = Fields(row, settings.catalog_fields)
        change = _document(fields, settings)
        if isinstance(change, DocumentDeletion):
            products.pop(change.doc_id, None)
        # Ids that start again with each product would silently replace one another.
        elif products.setdefault(change.doc_id, change.product_id) != change.product_id:
            raise fields.invalid("doc_id", "is already used by another product in this file")
        return change

    for _, change in _convert(rows, convert, on_bad_row):
        yield change


def _document(fields: Fields, settings: InputSettings) -> Document | DocumentDeletion:
    doc_id = fields.required_id("doc_id")
    if fields.flag("deleted"):
        return DocumentDeletion(doc_id)
    named = (fields.text("kind") or settings.catalog_kind or "").lower()
    kind = next((kind for kind in KINDS if kind == named), None)
    if kind is None:
        raise fields.invalid("kind", f"must be one of {', '.join(KINDS)}")
    text = fields.required_text("text", MAX_DOCUMENT_CHARACTERS)
    return Document(doc_id, fields.required_id("product_id"), kind, text)


def _columns(
    known: Iterable[str], required: Iterable[str], paths: Mapping[Any, str], subject: str
) -> Columns:
    theirs = {name: paths.get(name, name) for name in known}
    return Columns(
        known=tuple(theirs.values()),
        required=tuple(theirs[name] for name in required),
        ids=tuple(path for name, path in theirs.items() if name.endswith("_id")),
        deleted=theirs["deleted"],
        mapping_setting=f"AMIF_{subject}_FIELDS",
    )


def _convert(
    rows: Iterable[Row | BadRow], convert: Callable[[dict[str, Any]], Record], on_bad_row: OnBadRow
) -> Iterator[tuple[Row, Record]]:
    for row in rows:
        if isinstance(row, BadRow):
            on_bad_row(row)
            continue
        try:
            yield row, convert(row.fields)
        except InvalidRecord as error:
            on_bad_row(BadRow(row.line, str(error), msgspec.json.encode(row.fields)))
