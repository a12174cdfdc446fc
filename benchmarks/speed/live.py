"""A worker under live traffic: its start-up, its memory and its delay."""

import time

import numpy as np
import psutil

from benchmarks.speed.timing import QUICKEST
from benchmarks.speed.workload import Workload
from benchmarks.stream.delay import live_delays
from deploy.local.sandbox import sandbox_on_local_servers

SECONDS = 60
LOADS = (("fast", "auto", 20), ("accurate", "auto", 10), ("accurate", QUICKEST, 20))


def measure(workload: Workload) -> None:
    print(f"\nlive answers, for {SECONDS} s")
    with sandbox_on_local_servers() as sandbox:
        workload.traffic.set_up(sandbox)
        for profile, precision, rate in LOADS:
            sandbox.variables |= {"profile": profile, "precision": precision}
            sandbox.forget_questions()
            launched, worker = time.monotonic(), sandbox.start_worker()
            worker.wait_for()
            ready = time.monotonic() - launched
            delays = 1000 * np.array(live_delays(sandbox, workload.traffic, SECONDS, rate))
            median, p99 = np.quantile(delays, [0.5, 0.99], method="higher")
            resident = psutil.Process(worker.pid).memory_info().rss
            print(
                f"{profile}, {precision}, {rate}/s: median {median:4.0f} ms, p99 {p99:4.0f} ms, "
                f"ready in {ready:.1f} s, {resident >> 20:,} MiB",
                flush=True,
            )
            worker.terminate()
            worker.wait()
