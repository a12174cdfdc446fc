"""The `fast` profile beside the same network in plain PyTorch."""

import os
import subprocess
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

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


def best_plain_batch(workload: Workload) -> int:
    cases = workload.cases(workload.tuning)
    return max(PLAIN_BATCH_SIZES, key=lambda size: time_model(plain, cases, size)[0].rate)


def measure(workload: Workload) -> None:
    size = best_plain_batch(workload)
    cold, threads = workload.cases(workload.cold), workload.cases(workload.threads)
    whole, one = (workload.write(f"{n}", workload.threads[:n]) for n in (len(threads), 1))

    def ours(cases: list[Case], processes: int = CORES, *, warm: bool = False) -> Timing:
        contender, rows = partial(tuned, warm=warm), BATCH_ROWS["fast"]
        return time_model(contender, cases, rows, processes=processes, threads=1)[0]

    def command() -> Timing:
        start_up = _score_seconds(one, workload.catalog)
        return Timing(len(threads) / (_score_seconds(whole, workload.catalog) - start_up), start_up)

    found = medians(
        {
            "cold": lambda: ours(cold),
            "plain, cold": lambda: time_model(plain, cold, size)[0],
            "one core": lambda: ours(cold, 1),
            "plain, one core": lambda: time_model(plain, cold, size, threads=1)[0],
            "threads": lambda: ours(threads),
            "warm": lambda: ours(threads, warm=True),
            "command": command,
            "plain": lambda: time_model(plain, threads, size)[0],
        }
    )
    print_heading(f"fast, beside the plain network in batches of {size}")
    print_row("model only, cold cache", found["cold"], found["plain, cold"])
    print_row("  on one core", found["one core"], found["plain, one core"])
    print_row("model only, real threads", found["threads"], found["plain"])
    print_row("model only, warm cache", found["warm"], found["plain"])
    print_row("amif score, real threads", found["command"], found["plain"])


def _score_seconds(answers: Path, catalog: Path) -> float:
    started = time.perf_counter()
    subprocess.run(
        [*AMIF, "score", answers, "--catalog", catalog],
        env=os.environ | {"AMIF_PROFILE": "fast", "AMIF_DEVICE": "cpu"},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return time.perf_counter() - started
