"""Where in Elasticsearch a product's documents are."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from retrieval.records import LISTING_KINDS, Kind

INDEX_PATTERN = r"^[^\s\"\\/?<>|#_][^\s\"\\/?<>|#]*$"


class Source(BaseModel):
    """One of a shop's own indexes. It is only ever read."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    index: str = Field(pattern=INDEX_PATTERN)
    """An index, an alias or a pattern."""
    product_field: str = Field(min_length=1)
    text_fields: dict[str, Kind] = Field(min_length=1, max_length=16)
    """Each field that holds text, and the kind of text that it is."""
    id_field: str = Field(default="_id", min_length=1)
    filter: dict[str, Any] | None = None
    """A query that documents must also match."""

    @property
    def is_listing(self) -> bool:
        return any(kind in LISTING_KINDS for kind in self.text_fields.values())

    @model_validator(mode="after")
    def _check_filter(self) -> Self:
        if self.filter is not None and len(self.filter) != 1:
            raise ValueError('filter must be one query, such as {"term": {"status": "approved"}}')
        return self
