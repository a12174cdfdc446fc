"""A worker beside a Quix Streams pipeline, from one topic to the other on the same servers."""

import signal
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from benchmarks.speed.fast import best_plain_batch
from benchmarks.speed.timing import Timing, medians, print_heading, print_row
from benchmarks.speed.workload import Workload
from benchmarks.stream.traffic import Row, message, send
from deploy.local.downloads import ServerError
from deploy.local.process import eventually
from deploy.local.sandbox import AMIF, Sandbox, WorkerProcess, sandbox_on_local_servers
from worker.kafka.connection import connect
from worker.kafka.offsets import end_offsets
from worker.kafka.topics import partitions_of

_PATIENCE_SECONDS = 300


def measure(workload: Workload) -> None:
    peer = (sys.executable, "-m", "benchmarks.speed.quix_pipeline", str(best_plain_batch(workload)))
    with sandbox_on_local_servers(profile="fast") as sandbox:
        workload.traffic.set_up(sandbox)
        trial = partial(_trial, sandbox, workload.tuning)
        trial(AMIF, workload.threads)  # The servers' Java code is slow until it has run a while.
        cold, threads = workload.cold, workload.threads
        found = medians(
            {
                "cold": lambda: trial(AMIF, cold),
                "peer, cold": lambda: trial(peer, cold),
                "threads": lambda: trial(AMIF, threads),
                "warm": lambda: trial(AMIF, threads, warm=True),
                "peer": lambda: trial(peer, threads),
            }
        )
    print_heading("the whole stream, fast, beside Quix Streams")
    print_row("cold cache", found["cold"], found["peer, cold"])
    print_row("real threads", found["threads"], found["peer"])
    print_row("warm cache", found["warm"], found["peer"])


def _trial(
    sandbox: Sandbox,
    warm_up: list[Row],
    program: Sequence[str],
    answers: list[Row],
    *,
    warm: bool = False,
) -> Timing:
    """Start-up lasts until the first verdict. Each trial has a topic and a group of its own."""
    name = f"amif-{uuid.uuid4().hex[:8]}"
    sandbox.variables |= {"answers_topic": name, "consumer_group": name}
    sandbox.amif("init")
    sandbox.forget_questions()

    before = _verdict_count(sandbox)
    _send(sandbox, warm_up[:1])
    launched, worker = time.monotonic(), sandbox.start_worker(program=program)
    try:
        start_up = _wait_for(sandbox, before + 1) - launched
        _seconds(sandbox, worker, warm_up)
        if warm:
            _seconds(sandbox, worker, answers)
        return Timing(len(answers) / _seconds(sandbox, worker, answers), start_up)
    finally:
        worker.kill()
        worker.wait()
        with connect(sandbox.settings) as admin:
            admin.delete_topics([name])


def _seconds(sandbox: Sandbox, worker: WorkerProcess, answers: list[Row]) -> float:
    """The worker stands still while the answers are sent, which would take a core from it."""
    sandbox.wait_until_done()
    wanted = _verdict_count(sandbox) + len(answers)
    worker.send_signal(signal.SIGSTOP)
    _send(sandbox, answers)
    started = time.monotonic()
    worker.send_signal(signal.SIGCONT)
    return _wait_for(sandbox, wanted) - started


def _send(sandbox: Sandbox, answers: list[Row]) -> None:
    send(sandbox, map(partial(message, sandbox.settings.answers_topic), answers))


def _verdict_count(sandbox: Sandbox) -> int:
    with _counting(sandbox) as count:
        return count()


def _wait_for(sandbox: Sandbox, verdicts: int) -> float:
    with _counting(sandbox) as count:
        if not eventually(lambda: count() >= verdicts, _PATIENCE_SECONDS, every=0.05):
            raise ServerError(f"verdicts are missing:\n{sandbox.workers[-1].log_file.read_text()}")
        return time.monotonic()


@contextmanager
def _counting(sandbox: Sandbox) -> Iterator[Callable[[], int]]:
    with connect(sandbox.settings) as admin:
        partitions = partitions_of(admin, sandbox.settings.verdicts_topic)
        yield lambda: sum(end_offsets(admin, partitions).values())
