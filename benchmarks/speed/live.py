"""A worker at 20 answers a second: its start-up, its memory and its delay."""

import time

import numpy as np
import psutil

from benchmarks.speed.workload import Workload
from benchmarks.stream.delay import LIVE_PER_SECOND, live_delays
from deploy.local.sandbox import sandbox_on_local_servers
from model.cases import PROFILES

SECONDS = 60


def measure(workload: Workload) -> None:
    print(f"\n{LIVE_PER_SECOND} live answers a second, for {SECONDS} s")
    with sandbox_on_local_servers() as sandbox:
        workload.traffic.set_up(sandbox)
        for profile in reversed(PROFILES):
            sandbox.variables["profile"] = profile
            sandbox.forget_questions()
            launched, worker = time.monotonic(), sandbox.start_worker()
            worker.wait_for()
            ready = time.monotonic() - launched
            delays = 1000 * np.array(live_delays(sandbox, workload.traffic, SECONDS))
            median, p99 = np.quantile(delays, [0.5, 0.99], method="higher")
            print(
                f"{profile:10} median {median:4.0f} ms, 99th percentile {p99:4.0f} ms, ready in "
                f"{ready:.1f} s, {psutil.Process(worker.pid).memory_info().rss >> 20:,} MiB",
                flush=True,
            )
            worker.terminate()
            worker.wait()
