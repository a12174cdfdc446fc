"""What goes into retrieval and what comes out."""

from typing import Literal, get_args

import msgspec

Kind = Literal["title", "description", "bullet", "attribute", "review", "answer"]
KINDS: tuple[Kind, ...] = get_args(Kind)
# What the seller wrote, as opposed to what shoppers did.
LISTING_KINDS: tuple[Kind, ...] = ("title", "description", "bullet", "attribute")
SHOPPER_KINDS: tuple[Kind, ...] = ("review", "answer")

MAX_DOCUMENT_CHARACTERS = 200_000
MAX_ID_BYTES = 512  # Elasticsearch's limit on `_id`


class Document(msgspec.Struct, frozen=True):
    doc_id: str
    product_id: str
    kind: Kind
    text: str


class DocumentDeletion(msgspec.Struct, frozen=True):
    doc_id: str


class Query(msgspec.Struct, frozen=True):
    product_id: str
    question: str
    exclude_answer_id: str | None = None
    """An answer is never evidence for itself."""


class Sentence(msgspec.Struct, frozen=True):
    doc_id: str
    kind: str
    text: str
