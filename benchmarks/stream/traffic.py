"""Real answers as an endless stream of records, and the catalogue that goes with them."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from benchmarks.labelled_rows import read_records
from deploy.local.sandbox import Sandbox
from worker.files.records import read_answers, read_catalog
from worker.files.rows import BadRow
from worker.kafka.connection import connect
from worker.kafka.records import Message
from worker.kafka.sending import Sender, open_sender
from worker.kafka.topics import describe_topic
from worker.settings.input import InputSettings

ANSWER_FILES = ("headsets/answers", "votes/train-unlabelled", "votes/dev-unlabelled")

Row = dict[str, Any]


def _skip(_row: BadRow) -> None:
    """Real data has a few empty rows, and the runs make their own bad records."""


class Traffic:
    def __init__(self, answer_files: Sequence[Path], catalog: list[Row]) -> None:
        self.catalog = catalog
        self.answers = [
            row.fields
            for path in answer_files
            for row, _ in read_answers(path, InputSettings(), _skip)
        ]

    @classmethod
    def from_data(cls, data: Path) -> "Traffic":
        """Answers about headsets and video games, with those products' own catalogues."""
        catalog = read_records(data / "headsets/catalog.jsonl.gz")
        catalog += read_records(data / "votes/catalog.jsonl.gz")
        return cls([data / f"{name}.jsonl.gz" for name in ANSWER_FILES], catalog)

    def add_reviews(self, path: Path, per_product: int) -> None:
        """Those of other products, to give retrieval a realistic amount of text."""
        reviews = cycle(read_catalog(path, InputSettings(), _skip))
        for product in dict.fromkeys(answer["product_id"] for answer in self.answers):
            for number in range(per_product):
                owner = {"doc_id": f"{product}-load-{number}", "product_id": product}
                self.catalog.append(msgspec.to_builtins(next(reviews)) | owner)

    def set_up(self, sandbox: Sandbox) -> None:
        path = sandbox.folder / "catalog.jsonl"
        path.write_bytes(msgspec.json.Encoder().encode_lines(self.catalog))
        sandbox.amif("init")
        sandbox.amif("index", path)

    def stream(self, prefix: str) -> Iterator[Row]:
        """The answers over and over, each time under a new id."""
        for number, answer in enumerate(cycle(self.answers)):
            yield answer | {"answer_id": f"{prefix}-{number}"}


def message(topic: str, answer: Row) -> Message:
    return Message(topic, answer["answer_id"].encode(), msgspec.json.encode(answer))


@contextmanager
def live_sender(sandbox: Sandbox) -> Iterator[Sender]:
    settings = sandbox.settings
    with (
        connect(settings) as admin,
        open_sender(settings, describe_topic(admin, settings.answers_topic)) as sender,
    ):
        yield sender


def send(sandbox: Sandbox, messages: Iterable[Message]) -> None:
    with live_sender(sandbox) as sender:
        for each in messages:
            sender.send(each)


def data_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds headsets/, votes/ and load/")
    return parser


def finish(figures: dict[str, object], *, passed: bool) -> NoReturn:
    for name, figure in figures.items():
        print(f"{name:44}{figure:,}" if isinstance(figure, int) else f"{name:44}{figure}")
    print("passed" if passed else "FAILED")
    sys.exit(0 if passed else 1)
