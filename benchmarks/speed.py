"""The fast profile beside the plain forward pass, in one run: python -m benchmarks.speed DATA"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import msgspec
import torch

from benchmarks.examples import examples_of
from benchmarks.labelled_rows import read_records
from benchmarks.plain_network import PlainNetwork
from benchmarks.stream.traffic import Traffic
from model.cases import Case
from model.checkpoint import Checkpoint
from model.encoding import Encoding
from model.inference import Inference
from model.runtime import Runtime
from model.triage.thread import thread_features
from worker.scoring.from_file import BATCH_ROWS

PLAIN_BATCH_SIZES = (8, 16, 32, 64, 128)
PLAIN_SAMPLE_ROWS = 768
REPEATS = 3


def answers_per_second(
    run: Callable[[Sequence[Case]], object], cases: Sequence[Case], size: int
) -> float:
    run(cases[:size])
    started = time.perf_counter()
    for first in range(0, len(cases), size):
        run(cases[first : first + size])
    return len(cases) / (time.perf_counter() - started)


def command_seconds(answers: Path, catalog: Path) -> float:
    command: list[str | Path] = [
        Path(sys.executable).with_name("amif"),
        "score",
        answers,
        "--catalog",
        catalog,
    ]
    environment = os.environ | {"AMIF_PROFILE": "fast"}
    started = time.perf_counter()
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def triage_seconds(checkpoint: Checkpoint, cases: Sequence[Case]) -> float:
    """It holds the interpreter's lock, so at worst all of this is added to a run."""
    triage, started = checkpoint.triage(), time.perf_counter()
    for first in range(0, len(cases), BATCH_ROWS["fast"]):
        some = cases[first : first + BATCH_ROWS["fast"]]
        questions = [case.context.question for case in some]
        triage.question_kinds(list(set(questions)))
        triage.read(questions, [case.answer for case in some])
        for case in some:
            thread_features(case.answer, case.thread)
    return time.perf_counter() - started


def measure(traffic: Traffic, folder: Path) -> None:
    checkpoint, runtime = Checkpoint.load(), Runtime()
    plain = PlainNetwork(checkpoint, str(runtime.device))
    inference = Inference(checkpoint, "fast", runtime)
    one, whole, catalog = (folder / f"{name}.jsonl" for name in ("one", "whole", "catalog"))
    contents = {one: traffic.answers[:1], whole: traffic.answers, catalog: traffic.catalog}
    for path, rows in contents.items():
        path.write_bytes(msgspec.json.Encoder().encode_lines(rows))
    cases = [example.case for example in examples_of(whole, catalog)]
    triage = triage_seconds(checkpoint, cases)  # First, while its caches of texts are empty.

    size = max(PLAIN_BATCH_SIZES, key=partial(answers_per_second, plain, cases[:PLAIN_SAMPLE_ROWS]))
    encodings = dict(zip(cases, inference.encode_each(cases), strict=True))

    def tuned(encode: Callable[[Sequence[Case]], list[Encoding]]) -> float:
        return answers_per_second(
            lambda some: inference.observe(some, encode(some)), cases, BATCH_ROWS["fast"]
        )

    start_up = min(command_seconds(one, catalog) for _ in range(REPEATS))
    total = min(command_seconds(whole, catalog) for _ in range(REPEATS))
    command = f"amif score, after {start_up:.1f} s of start-up"
    rates = {
        f"plain forward pass, batches of {size}": answers_per_second(plain, cases, size),
        "model only, real threads": tuned(inference.encode_each),
        "model only, warm cache": tuned(lambda some: [encodings[case] for case in some]),
        command: len(cases) / (total - start_up),
    }
    sizes = [sum(array.nbytes for array in encoding) for encoding in encodings.values()]
    print(f"{len(cases):,} answers, {runtime.precision}, {sum(sizes) // len(sizes):,} bytes each")
    share = rates[command] * triage / len(cases)
    print(f"triage takes {share:.0%} of the time of amif score")
    for name, rate in rates.items():
        print(f"{name:45} {rate:7,.0f} answers/s {rate / next(iter(rates.values())):5.1f} times")


def main(data: Path) -> None:
    print(f"{torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()}")
    with tempfile.TemporaryDirectory() as folder:
        for name, reviews in (("headsets/answers", 0), ("votes/dev-unlabelled", 10)):
            answers = data / f"{name}.jsonl.gz"
            traffic = Traffic([answers], read_records(answers.with_name("catalog.jsonl.gz")))
            traffic.add_reviews(data / "load/reviews.jsonl.gz", reviews)
            print(f"\n{name}, with {reviews} more reviews a product")
            measure(traffic, Path(folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
