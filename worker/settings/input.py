"""Settings that fit a shop's own events and files to our records."""

from typing import Literal

from pydantic import BaseModel, field_validator

from retrieval.records import Kind

AnswerField = Literal[
    "answer_id",
    "product_id",
    "question",
    "answer",
    "question_id",
    "category",
    "asked_at",
    "answered_at",
    "revision",
    "thread",
    "evidence",
    "deleted",
]
CatalogField = Literal["doc_id", "product_id", "kind", "text", "deleted"]


class InputSettings(BaseModel):
    answer_fields: dict[AnswerField, str] = {}
    """Our name to the shop's, with dots for nesting: {"answer": "reply.body"}."""
    catalog_fields: dict[CatalogField, str] = {}
    catalog_kind: Kind | None = None
    """The kind of catalogue rows that name none, as in an export of reviews."""
    file_encoding: str = "utf-8-sig"

    @field_validator("file_encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError("is not a text encoding; try cp1252 or utf-16") from None
        return name
