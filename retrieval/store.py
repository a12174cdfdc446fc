"""What the retriever needs of a store."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from retrieval.records import Document

# Each side has its own quota, so that a thousand reviews cannot crowd out the listing.
MOST_LISTING_DOCUMENTS = 60
MOST_SHOPPER_DOCUMENTS = 20


def quota(is_listing: bool) -> int:
    return MOST_LISTING_DOCUMENTS if is_listing else MOST_SHOPPER_DOCUMENTS


class Search(NamedTuple):
    product_id: str
    words: str


class Store(Protocol):
    @property
    def identity(self) -> str:
        """Differs between stores that could find different documents."""

    async def search(self, searches: Sequence[Search]) -> list[list[Document]]:
        """Each product's best documents. Words only rank: a document needs none of them."""
