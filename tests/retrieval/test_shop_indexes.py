import pytest

from retrieval.elastic import ElasticStore
from retrieval.errors import RetrievalError
from retrieval.records import Document
from retrieval.sources import Source
from retrieval.store import Search

PRODUCT = {
    "name": "Stool",
    "copy": {"html": "<p>Folds flat.</p><p>Steel &amp; rubber.</p>"},
    "features": ["Wide steps", "Padded grip"],
    "specs": {"max_load": "275 lb", "assembled": True, "unknown": None},
    "extras": [{"name": "Finish", "value": "matte"}],
    "colour": "navy",
}
APPROVED = {"term": {"status": "approved"}}


@pytest.fixture
async def shop(client, index):
    """Indexes as a shop gets them without a mapping: text fields, each with a `.keyword`."""
    reviews = [{"body": f"Nice stool number {n}", "status": "approved"} for n in range(40)]
    reviews += [
        {"body": "The hinge squeaks.", "status": "approved"},
        {"body": "The hinge squeaks, buy pills.", "status": "rejected"},
    ]
    lines = [{"index": {"_index": f"{index}-products", "_id": "7"}}, PRODUCT]
    for number, review in enumerate(reviews):
        review |= {"id": number, "item": {"sku": "7", "number": 7}}
        lines += [{"index": {"_index": f"{index}-reviews"}}, review]
    assert not (await client.send_lines("/_bulk?refresh=true", lines))["errors"]

    async def open_with(suffix="reviews", **changes):
        source = {"product_field": "item.sku.keyword", "text_fields": {"body": "review"}} | changes
        return await ElasticStore.open(client, "", [Source(index=f"{index}-{suffix}", **source)])

    return open_with


async def test_each_field_of_a_product_record_becomes_a_document_of_its_kind(shop):
    fields = {"name": "title", "copy.html": "description", "features": "bullet"}
    fields |= dict.fromkeys(["specs", "extras", "colour"], "attribute")
    store = await shop("products", product_field="_id", text_fields=fields)
    (found,) = await store.search([Search("7", "unrelated words")])
    assert [(document.kind, document.text) for document in found] == [
        ("title", "Stool"),
        ("description", "Folds flat.\nSteel & rubber."),
        ("bullet", "Wide steps\nPadded grip"),
        ("attribute", "assembled: yes\nmax load: 275 lb"),
        ("attribute", "Finish: matte"),
        ("attribute", "colour: navy"),
    ]


async def test_reviews_are_ranked_filtered_and_matched_to_their_product(shop):
    for product_field in ("item.sku.keyword", "item.number"):
        store = await shop(product_field=product_field, id_field="id", filter=APPROVED)
        found, other = await store.search([Search("7", "hinge"), Search("B07", "hinge")])
        assert found[0] == Document("40", "7", "review", "The hinge squeaks.")
        assert "41" not in [document.doc_id for document in found]
        assert other == []
    assert store.identity != (await shop(product_field="item.number", id_field="id")).identity


async def test_mistakes_that_would_pass_as_no_evidence_are_errors_at_start_up(shop):
    for changes, message in [
        ({"product_field": "item.sku"}, "cannot be matched exactly: use item.sku.keyword"),
        ({"product_field": "sku"}, "no field sku"),
        ({"text_fields": {"bod": "review"}}, "no field bod"),
        ({"text_fields": {"body.keyword": "review"}}, "multi-field.*use body"),
        ({"id_field": "key"}, "no field key"),
        ({"filter": {"trem": {"status": "approved"}}}, "trem"),
        ({"filter": {"term": {"state": "approved"}}}, "matches none"),
        ({"suffix": "absent"}, "no such index"),
        ({"suffix": "absent-*"}, "no such index"),
    ]:
        with pytest.raises(RetrievalError, match=message):
            await shop(**changes)
