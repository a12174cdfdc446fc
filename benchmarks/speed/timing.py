"""Times a contender in fresh processes, and prints it beside its peer."""

import gc
import multiprocessing
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from threading import Barrier
from typing import Any, NamedTuple

import torch

from model.cases import Case
from model.runtime import quickest_precision

CORES = torch.get_num_threads()
QUICKEST = quickest_precision(torch.device("cpu"))
REPEATS = 3

Run = Callable[[Sequence[Case]], Sequence[Any]]
"""Gives a result for each case, or none where only its time matters."""
Contender = Callable[[Sequence[Case]], Run]
"""Loads a model. It is told what it will be run on, so that it can fill a cache."""


class Timing(NamedTuple):
    rate: float
    start_up: float


def time_model(
    contender: Contender,
    cases: Sequence[Case],
    batch: int,
    *,
    processes: int = 1,
    threads: int = CORES,
) -> tuple[Timing, list[Any]]:
    batches = [cases[first : first + batch] for first in range(0, len(cases), batch)]
    size, context = -(-len(batches) // processes), multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        barrier, launched = manager.Barrier(processes), time.time()
        shares = [batches[n * size : (n + 1) * size] for n in range(processes)]
        running = [pool.submit(_run, contender, share, threads, barrier) for share in shares]
        starts, ends, results = zip(*(future.result() for future in running), strict=True)
    timing = Timing(len(cases) / (max(ends) - min(starts)), min(starts) - launched)
    return timing, [result for share in results for result in share]


def _run(
    contender: Contender, batches: list[Sequence[Case]], threads: int, barrier: Barrier
) -> tuple[float, float, list[Any]]:
    torch.set_num_threads(threads)
    try:
        run = contender([case for batch in batches for case in batch])
        run(batches[0][:8])
    except BaseException:
        barrier.abort()
        raise
    gc.freeze()
    barrier.wait()
    started, results = time.time(), [result for batch in batches for result in run(batch)]
    return started, time.time(), results


def medians(trials: dict[str, Callable[[], Timing]]) -> dict[str, Timing]:
    """In turns, so that a slow spell of the machine falls on all alike."""
    rounds = [{name: trial() for name, trial in trials.items()} for _ in range(REPEATS)]
    return {
        name: Timing(*map(median, zip(*(each[name] for each in rounds), strict=True)))
        for name in trials
    }


def print_heading(title: str) -> None:
    print(f"\n{title}\n{'':38}  ours/s   peer/s  ratio   start-up: ours, peer", flush=True)


def print_row(name: str, ours: Timing, peer: Timing) -> None:
    print(
        f"{name:38}{ours.rate:8,.0f} {peer.rate:8,.1f} {ours.rate / peer.rate:6.1f}"
        f"   {ours.start_up:.1f} s, {peer.start_up:.1f} s",
        flush=True,
    )
