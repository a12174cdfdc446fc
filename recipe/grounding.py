"""Every row from which the shipped model learns grounding."""

from pathlib import Path
from random import Random

from recipe.from_sources import variations, with_decisive
from recipe.from_threads import thread_rows
from recipe.from_topics import TopicWriter
from recipe.rows import Row, load


def grounding_rows(data: Path) -> list[Row]:
    rows, sources = load(data, "grounded/train"), load(data, "grounded/train-source")
    answers = load(data, "votes/train") + load(data, "votes/train-unlabelled")
    products = {answer["product_id"] for answer in answers}
    reviews = [doc for doc in load(data, "votes/catalog") if doc["product_id"] in products]
    made = {
        "edited": variations(rows, sources, Random(1)),
        "threads": thread_rows(answers, reviews, Random(2)),
        "topics": TopicWriter(Random(3)).rows(),
    }
    return list(with_decisive(rows, sources)) + [
        row | {"answer_id": f"{name}-{number}", "slice": name}
        for name, group in made.items()
        for number, row in enumerate(group)
    ]
