"""Rebuilds the shipped model: python -m recipe DATA OUT [more options of `amif train`]"""

import sys
import tempfile
from pathlib import Path

import msgspec

from benchmarks.triage_labels import training_rows
from recipe.grounding import grounding_rows
from worker.cli.main import main

SETTINGS = ("--scratch", "--epochs", "7")


def rebuild(data: Path, out: Path, options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder) / "made.jsonl"
        rows = grounding_rows(data) + training_rows(data)
        made.write_bytes(msgspec.json.Encoder().encode_lines(rows))
        votes, catalog = (data / "votes" / f"{name}.jsonl.gz" for name in ("train", "catalog"))
        arguments = [made, votes, "--catalog", catalog, "--out", out, *SETTINGS, *options]
        main(["train", *map(str, arguments)])


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    rebuild(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
