"""Elasticsearch or OpenSearch as a store: a whole batch in one `_msearch`."""

from collections.abc import Sequence
from typing import Self

from retrieval.client import Client, Rejected, Unavailable
from retrieval.own_index import OwnIndex
from retrieval.records import Document
from retrieval.shelves import Json, Shelf, ShopShelf, own_shelves
from retrieval.source_checks import check_source
from retrieval.sources import Source
from retrieval.store import Search, quota

_WANTED = "status,error,timed_out,_shards,hits.hits._id,hits.hits._source"
_MSEARCH = "/_msearch?filter_path=" + ",".join(f"responses.{part}" for part in _WANTED.split(","))

Asked = tuple[Search, Shelf]


class ElasticStore:
    def __init__(self, client: Client, shelves: Sequence[Shelf], description: str) -> None:
        self._client = client
        self._shelves = shelves
        self.identity = f"{client.address} {description}"

    @classmethod
    async def open(cls, client: Client, own_index: str, sources: Sequence[Source]) -> Self:
        """The shop's `sources` if there are any, else `own_index`, once they pass their checks."""
        if not sources:
            await OwnIndex(client, own_index).check()
            return cls(client, own_shelves(own_index), own_index)
        for source in sources:
            await check_source(client, source)
        description = " ".join(source.model_dump_json() for source in sources)
        return cls(client, [ShopShelf(source) for source in sources], description)

    async def search(self, searches: Sequence[Search]) -> list[list[Document]]:
        # Nearly every listing fits its quota, so any one search finds it for all of its questions.
        one_a_product = {search.product_id: search for search in searches}
        served_by = {
            (search, shelf): (
                one_a_product[search.product_id] if shelf.is_listing else search,
                shelf,
            )
            for search in searches
            for shelf in self._shelves
        }
        hits = await self._ask(list(dict.fromkeys(served_by.values())))
        overflowing = [
            own
            for own, shared in served_by.items()
            if own != shared and len(hits[shared]) >= quota(is_listing=True)
        ]
        hits |= await self._ask(overflowing)
        served_by |= {own: own for own in overflowing}

        documents = {
            (search, shelf): [d for hit in some for d in shelf.documents(hit, search.product_id)]
            for (search, shelf), some in hits.items()
        }
        return [
            [d for shelf in self._shelves for d in documents[served_by[search, shelf]]]
            for search in searches
        ]

    async def _ask(self, asked: Sequence[Asked]) -> dict[Asked, list[Json]]:
        lines: list[Json] = []
        for search, shelf in asked:
            # Replicas score and break ties differently: one product always asks the same ones.
            header = {"index": shelf.index, "preference": f"amif-{search.product_id}"}
            lines += [header, shelf.request(search)]

        async def attempt() -> list[list[Json]]:
            try:
                responses = (await self._client.send_lines(_MSEARCH, lines)).get("responses", [])
                if len(responses) != len(asked):
                    raise Unavailable("some searches were not answered")
                return [self._hits(response) for response in responses]
            except Rejected as error:
                # It was there at start-up, so it is being rebuilt, or a proxy has lost its route.
                if error.kind in ("index_not_found_exception", "HTTP 404"):
                    raise Unavailable(error.kind) from None
                raise

        return dict(zip(asked, await self._client.patiently(attempt), strict=True)) if asked else {}

    def _hits(self, response: Json) -> list[Json]:
        """A failed or partial search must never pass for "no evidence"."""
        if "error" in response:
            self._client.raise_for(response.get("status", 500), response["error"])
        shards = response["_shards"]
        if response["timed_out"]:
            raise Unavailable("a search timed out")
        if shards["failed"] or not 0 < shards["total"] <= shards["successful"]:
            raise Unavailable("not every shard answered")
        return list(response.get("hits", {}).get("hits", ()))
