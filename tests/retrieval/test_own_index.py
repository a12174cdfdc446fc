import asyncio
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from retrieval.elastic import ElasticStore
from retrieval.embedded import EmbeddedStore
from retrieval.errors import RetrievalError
from retrieval.own_index import OwnIndex
from retrieval.records import Document, DocumentDeletion, Query
from retrieval.retriever import Retriever
from retrieval.store import MOST_LISTING_DOCUMENTS, Search
from retrieval.terms import search_words
from worker.files.records import read_answers, read_catalog
from worker.settings import Settings

EVERYDAY = Path(__file__).parents[2] / "benchmarks/everyday"


@pytest.fixture
async def own(client, index):
    own = OwnIndex(client, index)
    await own.create()
    return own


async def test_both_stores_give_the_same_evidence_also_where_reviews_must_be_ranked(
    client, index, own, embed
):
    catalog = list(read_catalog(EVERYDAY / "catalog.jsonl", Settings(), pytest.fail))
    texts, chance = [document.text for document in catalog], random.Random(0)
    catalog += [
        Document(f"r{n}", product, "review", " ".join(chance.sample(texts, chance.randint(1, 6))))
        for n, product in enumerate(["tent", "chair", "speaker"] * 150)
    ]
    await own.apply(catalog)
    answers = read_answers(EVERYDAY / "answers.jsonl", Settings(), pytest.fail)
    queries = [Query(answer.product_id, answer.question) for _, answer in answers]
    queries += [Query("tent", "Is it?"), Query("tent", 'text:* OR "a\n{'), Query("*", "tent")]

    elastic = await ElasticStore.open(client, index, ())
    found = await Retriever(elastic, embed).retrieve(queries)
    assert found == await Retriever(EmbeddedStore(catalog), embed).retrieve(queries)
    assert [len(sentences) for sentences in found] == [5] * (len(queries) - 1) + [0]


async def test_questions_share_a_listing_search_unless_the_listing_overflows(client, index, own):
    sizes = {"short": 3, "long": MOST_LISTING_DOCUMENTS + 30}
    catalog = [
        Document(f"{product}-{n:03}", product, "attribute", f"Size {n}")
        for product, size in sizes.items()
        for n in range(size)
    ]
    await own.apply(catalog)
    searches = [Search(product, words) for product in sizes for words in ("80", "85", "2")]
    found = await (await ElasticStore.open(client, index, ())).search(searches)
    assert list(map(set, found)) == list(map(set, await EmbeddedStore(catalog).search(searches)))
    assert [some[0].text for some in found[3:]] == ["Size 80", "Size 85", "Size 2"]


async def test_a_question_of_thousands_of_terms_is_still_searched(client, index, own):
    await own.apply([Document("1", "p", "review", "Fine")])
    store = await ElasticStore.open(client, index, ())
    (found,) = await store.search([Search("p", search_words("b1" * 5_000))])
    assert len(found) == 1


async def test_documents_are_updated_and_deleted_in_file_order(client, index, own):
    await own.apply([Document(n, "p", "review", "Old") for n in "12"])
    await own.create()
    edited = Document("1", "p", "bullet", "New")
    changes = [DocumentDeletion("1"), edited, DocumentDeletion("2"), DocumentDeletion("3")]
    assert await own.apply(changes) == {"deleted": 2, "created": 1, "not_found": 1}
    store = await ElasticStore.open(client, index, ())
    assert await store.search([Search("p", "old")]) == [[edited]]


async def test_a_missing_or_foreign_index_is_an_error_at_start_up(client, index):
    with pytest.raises(RetrievalError, match="run `amif index"):
        await ElasticStore.open(client, index, ())
    await client.call("PUT", f"/{index}")
    with pytest.raises(RetrievalError, match="not created by this version"):
        await OwnIndex(client, index).create()


async def test_amif_index_loads_the_good_rows_and_fails_for_the_bad(server_url, index):
    result = await asyncio.to_thread(
        subprocess.run,
        [Path(sys.executable).with_name("amif"), "index", "-"],
        input="doc_id;product_id;kind;text\n1;p;title;Stool\n2;p;title;\n3;p;review;Good\n",
        env=os.environ | {"AMIF_ELASTICSEARCH_URL": server_url, "AMIF_EVIDENCE_INDEX": index},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout) == (1, f"{index}: 2 created, 0 updated, 0 deleted\n")
    assert "line 3: text is missing" in result.stderr
    assert "Traceback" not in result.stderr
