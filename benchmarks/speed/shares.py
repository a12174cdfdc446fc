"""Where each profile's time goes on one core, and how near that is to the core's limit."""

import asyncio
import time
import timeit
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

from benchmarks.speed.timing import CORES, QUICKEST
from benchmarks.speed.workload import Workload
from benchmarks.stream.traffic import Row
from model.cases import Profile
from model.checkpoint import Checkpoint
from model.judge import Judge
from model.runtime import Runtime
from retrieval.embedded import EmbeddedStore
from worker.events.answer import Answer
from worker.events.verdict import OLDEST_TIME
from worker.files.records import read_answers, read_catalog
from worker.scoring.cache import MemoryCache
from worker.scoring.factory import retriever_for
from worker.scoring.scorer import Scorer, Submission
from worker.settings.input import InputSettings
from worker.settings.scoring import BATCH_ROWS

_EVERY_NTH: dict[Profile, int] = {"fast": 1, "accurate": 24}


class Stopwatch:
    """Adds up the time spent in some methods of some objects."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)

    def watch(self, stage: str, owner: object, name: str) -> None:
        method = getattr(owner, name)

        def timed(*arguments: Any) -> Any:
            started, result = time.perf_counter(), method(*arguments)
            self.seconds[stage] += time.perf_counter() - started
            return result

        setattr(owner, name, timed)


def measure(workload: Workload) -> None:
    from torch.utils.flop_counter import FlopCounterMode  # Here, or every contender would load it.

    torch.set_num_threads(1)
    limit = _product_limit() / 1e9
    print(f"\non one core in {QUICKEST}, where fp32 matrix products reach {limit:.0f} GFLOP/s")
    for profile, nth in _EVERY_NTH.items():
        rows = workload.threads[::nth]
        seconds = asyncio.run(_stages(workload, profile, rows))
        total, some = sum(seconds.values()), workload.cases(rows)
        judge = Judge(Checkpoint.load(), profile, Runtime("cpu", "fp32"))
        size = sum(each.states.nbytes for each in judge.inference.encode_each(some)) // len(some)
        with FlopCounterMode(display=False) as counter:
            judge.judge(some)
        flops = counter.get_total_flops() / len(some)
        print(f"{profile}: {total * 1e3:.2f} ms and {flops / 1e6:,.0f} MFLOP an answer")
        for stage, spent in seconds.items():
            print(f"  {stage:36}{spent * 1e3:7.3f} ms {spent / total:5.0%}")
        print(f"  a cached question holds {size:,} bytes of tensors")
    torch.set_num_threads(CORES)


async def _stages(workload: Workload, profile: Profile, rows: list[Row]) -> dict[str, float]:
    """Seconds an answer in each stage."""
    settings, judge = InputSettings(), Judge(Checkpoint.load(), profile, Runtime("cpu", QUICKEST))
    store = EmbeddedStore(read_catalog(workload.catalog, settings, print))
    read = read_answers(workload.write("shares", rows), settings, print)
    answers = [Submission(a, "file", OLDEST_TIME) for _, a in read if isinstance(a, Answer)]
    inference, stopwatch = judge.inference, Stopwatch()
    stopwatch.watch("network: question and evidence", inference.runner, "encode")
    stopwatch.watch("network: answer", inference.runner, "run")
    stopwatch.watch("triage", inference.triage, "question_kinds")
    stopwatch.watch("triage", inference.triage, "read")
    if inference.reader:
        stopwatch.watch("cross-encoder: evidence", inference.reader, "read")
        stopwatch.watch("cross-encoder: non-answers", inference.kind_reader, "read")

    with ThreadPoolExecutor(1, "model", torch.set_num_threads, (1,)) as executor:
        scorer = Scorer(judge, retriever_for(store), MemoryCache(3600), executor)
        started = time.perf_counter()
        for first in range(0, len(answers), BATCH_ROWS[profile]):
            await scorer.score(answers[first : first + BATCH_ROWS[profile]])
        total = time.perf_counter() - started
    seconds = {"retrieval, embedded": scorer.stats.seconds["retrieval"], **stopwatch.seconds}
    seconds["explanations, verdicts and the rest"] = total - sum(seconds.values())
    return {stage: spent / len(answers) for stage, spent in seconds.items()}


def _product_limit() -> float:
    matrix = torch.randn(1024, 1024)
    return 2 * 1024**3 / min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=20))
