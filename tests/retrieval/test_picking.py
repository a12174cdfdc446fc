import random

import pytest

from retrieval.embedded import EmbeddedStore
from retrieval.records import Document, DocumentDeletion, Query
from retrieval.retriever import Retriever

LISTING = (
    "A sturdy helper for the kitchen or garage. Folds flat for storage. Supports 275 pounds. "
    "The frame is powder-coated steel. Comes in navy. Rubber feet protect your floors. "
    "A padded grip makes it easy to carry. Backed by friendly customer service."
)
PEOPLE = ["aunt", "uncle", "plumber", "neighbor", "son", "boss", "nurse", "dad", "mom", "cousin"]
PLACES = ["shed", "attic", "pantry", "van", "porch", "office", "closet", "barn", "shop", "studio"]
REVIEWS = [
    Document(f"{who}-{where}", "stool", "review", f"My {who} likes its weight in the {where}.")
    for who in PEOPLE
    for where in PLACES
]
CATALOG = [Document("d", "stool", "description", LISTING), *REVIEWS]


@pytest.fixture
def evidence(embed):
    async def evidence(documents, question, exclude=None):
        retriever = Retriever(EmbeddedStore(documents), embed)
        (sentences,) = await retriever.retrieve([Query("stool", question, exclude)])
        return [sentence.text for sentence in sentences]

    return evidence


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("What is the weight limit?", "Supports 275 pounds."),
        ("What material is it?", "The frame is powder-coated steel."),
        ("Which colour do I get?", "Comes in navy."),
    ],
)
async def test_the_listing_is_found_without_a_shared_word_among_many_reviews(
    evidence, question, wanted
):
    found = await evidence(CATALOG, question)
    assert len(found) == 5
    assert wanted in found


async def test_one_review_among_many_is_found_and_comes_first(evidence):
    needle = Document("z", "stool", "review", "Came late. The hinge squeaks badly. Oh well.")
    found = await evidence([*CATALOG, needle], "Does the hinge squeak?")
    assert found[0] == "The hinge squeaks badly."


async def test_repeats_go_but_a_different_number_or_a_negation_stays(evidence):
    stem = "The folding top step of this steel kitchen stool {} hold {} pounds of paint cans"
    differing = [stem.format("will", 200), stem.format("will", 300), stem.format("will not", 200)]
    texts = [*differing, differing[0].upper(), differing[1] + " easily", "Yes, it does."]
    documents = [Document(str(n), "stool", "review", text) for n, text in enumerate(texts)]
    found = await evidence(documents, "How much will it hold?")
    assert sorted(text.lower().removesuffix(" easily") for text in found) == sorted(
        text.lower() for text in differing
    )


async def test_an_answer_is_not_its_own_evidence_and_excluding_another_changes_nothing(evidence):
    own = Document("a1", "stool", "answer", "The hinge never squeaks.")
    idle = Document("a2", "stool", "answer", "Grandma sent one for Christmas.")
    documents, question = [*CATALOG, own, idle], "Does the hinge squeak under weight?"
    everything = await evidence(documents, question)
    assert own.text in everything
    assert own.text not in await evidence(documents, question, "a1")
    assert await evidence(documents, question, "a2") == everything


async def test_the_last_row_for_an_id_wins_and_other_products_are_never_cited(evidence):
    changes = [
        Document("1", "stool", "bullet", "Old text"),
        Document("2", "stool", "bullet", "Withdrawn text"),
        Document("3", "Stool", "bullet", "Another product's text"),
        Document("1", "stool", "bullet", "New text"),
        DocumentDeletion("2"),
    ]
    assert await evidence(changes, "What text?") == ["New text"]
    assert await evidence(changes[2:3], "What text?") == []
    assert await evidence([Document("1", "stool", "review", "?!")], "...") == []


async def test_evidence_depends_on_neither_the_batch_nor_the_order_of_the_catalogue(embed):
    queries = [Query("stool", f"Would my {who} like it?") for who in PEOPLE] + [Query("none", "?")]
    together = await Retriever(EmbeddedStore(CATALOG), embed).retrieve(queries)
    shuffled = EmbeddedStore(random.Random(0).sample(CATALOG, len(CATALOG)))
    alone = [(await Retriever(shuffled, embed).retrieve([query]))[0] for query in queries]
    assert together == alone


def test_identity_follows_the_catalogue(embed):
    identities = [Retriever(EmbeddedStore(d), embed).identity for d in (CATALOG, CATALOG, REVIEWS)]
    assert identities[0] == identities[1] != identities[2]
