"""Real answers about products that have from none to thousands of reviews."""

from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from random import Random

import msgspec

from benchmarks.examples import examples_of
from benchmarks.labelled_rows import read_records
from benchmarks.stream.traffic import Row, Traffic
from model.cases import Case
from retrieval.markup import plain_text

REPORTED = ("headsets/answers", "votes/dev", "votes/dev-unlabelled")
TUNING_ROWS = 1024
_MOST_REVIEWS = 5000
_SHARE_WITHOUT_REVIEWS = 0.25


class Workload:
    """Batch sizes are chosen, and servers warmed up, on `tuning`. Figures are from the others."""

    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data, folder
        catalog = read_records(data / "headsets/catalog.jsonl.gz")
        catalog += read_records(data / "votes/catalog.jsonl.gz")
        self.traffic = Traffic([data / f"{name}.jsonl.gz" for name in REPORTED], catalog)
        self.tuning = Traffic([data / "votes/train-unlabelled.jsonl.gz"], []).answers[:TUNING_ROWS]
        catalog += _dealt_reviews(data, self.traffic.answers + self.tuning)
        self.catalog = self.write("catalog", catalog)
        self.threads = self.traffic.answers
        self.cold = list({(a["product_id"], a["question"]): a for a in self.threads}.values())

    def write(self, name: str, rows: Iterable[Row]) -> Path:
        path = self.folder / f"{name}.jsonl"
        path.write_bytes(msgspec.json.Encoder().encode_lines(rows))
        return path

    def cases(self, rows: list[Row]) -> list[Case]:
        """With their evidence already retrieved."""
        return [example.case for example in examples_of(self.write("cases", rows), self.catalog)]


def load_reviews(data: Path) -> list[Row]:
    """Less the few that hold only markup, which every command would report."""
    return [row for row in read_records(data / "load/reviews.jsonl.gz") if plain_text(row["text"])]


def _dealt_reviews(data: Path, answers: list[Row]) -> list[Row]:
    """By Zipf's law: the nth product gets an nth of what the first one does."""
    products = sorted({answer["product_id"] for answer in answers})
    Random(0).shuffle(products)
    reviews = cycle(load_reviews(data))
    return [
        next(reviews) | {"doc_id": f"{product}-load-{number}", "product_id": product}
        for rank, product in enumerate(products[int(len(products) * _SHARE_WITHOUT_REVIEWS) :], 1)
        for number in range(_MOST_REVIEWS // rank)
    ]
