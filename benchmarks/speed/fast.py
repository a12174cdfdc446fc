"""The `fast` profile beside the same network in plain PyTorch."""

import os
import subprocess
import time
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from benchmarks.examples import examples_of
from benchmarks.speed.plain_network import PlainNetwork
from benchmarks.speed.timing import (
    CORES,
    Run,
    Timing,
    medians,
    print_heading,
    print_row,
    time_model,
)
from benchmarks.speed.workload import Workload
from benchmarks.stream.traffic import Row, Traffic
from deploy.local.sandbox import AMIF
from model.cases import Case, Context
from model.checkpoint import Checkpoint
from model.network.runner import Runner
from model.network.states import States
from model.runtime import Runtime
from worker.settings.scoring import BATCH_ROWS

PLAIN_BATCH_SIZES = (16, 32, 64, 128, 256)


def tuned(upcoming: Sequence[Case], *, warm: bool = False) -> Run:
    checkpoint = Checkpoint.load()
    runner = Runner(checkpoint.network(), checkpoint.vectors, Runtime("cpu"))

    def encode(cases: Sequence[Case]) -> dict[Context, States]:
        contexts = list(dict.fromkeys(case.context for case in cases))
        return dict(zip(contexts, runner.encode(contexts), strict=True))

    cached = encode(upcoming if warm else [])

    def run(cases: Sequence[Case]) -> list[None]:
        states = cached or encode(cases)
        runner.run(cases, [states[case.context] for case in cases])
        return []

    return run


def plain(_upcoming: Sequence[Case]) -> Run:
    checkpoint = Checkpoint.load()
    network = PlainNetwork(checkpoint.network(), checkpoint.vectors)

    def run(cases: Sequence[Case]) -> list[None]:
        network(cases)
        return []

    return run


@cache
def best_plain_batch(workload: Workload) -> int:
    cases = workload.cases(workload.tuning)
    return max(PLAIN_BATCH_SIZES, key=lambda size: time_model(plain, cases, size)[0].rate)


def measure(workload: Workload) -> None:
    size = best_plain_batch(workload)
    cold, threads = workload.cases(workload.cold), workload.cases(workload.threads)
    answers, listings = (workload.data / f"headsets/{n}.jsonl.gz" for n in ("answers", "catalog"))
    headsets = Traffic([answers], []).answers
    with_listings = [e.case for e in examples_of(workload.write("headsets", headsets), listings)]

    def ours(cases: list[Case], processes: int = CORES, *, warm: bool = False) -> Timing:
        contender, rows = partial(tuned, warm=warm), BATCH_ROWS["fast"]
        return time_model(contender, cases, rows, processes=processes, threads=1)[0]

    def command(rows: list[Row], catalog: Path) -> Timing:
        start_up, total = (
            _score_seconds(workload.write("scored", some), catalog) for some in (rows[:1], rows)
        )
        return Timing(len(rows) / (total - start_up), start_up)

    found = medians(
        {
            "cold": lambda: ours(cold),
            "plain, cold": lambda: time_model(plain, cold, size)[0],
            "one core": lambda: ours(cold, 1),
            "plain, one core": lambda: time_model(plain, cold, size, threads=1)[0],
            "threads": lambda: ours(threads),
            "warm": lambda: ours(threads, warm=True),
            "command": lambda: command(workload.threads, workload.catalog),
            "plain": lambda: time_model(plain, threads, size)[0],
            "listings": lambda: command(headsets, listings),
            "plain, listings": lambda: time_model(plain, with_listings, size)[0],
        }
    )
    print_heading(f"fast, beside the plain network in batches of {size}")
    print_row("model only, cold cache", found["cold"], found["plain, cold"])
    print_row("  on one core", found["one core"], found["plain, one core"])
    print_row("model only, real threads", found["threads"], found["plain"])
    print_row("model only, warm cache", found["warm"], found["plain"])
    print_row("amif score, real threads", found["command"], found["plain"])
    print_row("amif score, headsets with listings", found["listings"], found["plain, listings"])


def _score_seconds(answers: Path, catalog: Path) -> float:
    started = time.perf_counter()
    subprocess.run(
        [*AMIF, "score", answers, "--catalog", catalog],
        env=os.environ | {"AMIF_PROFILE": "fast", "AMIF_DEVICE": "cpu"},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return time.perf_counter() - started
