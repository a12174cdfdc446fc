"""Each command at a usual size and at ten times that: its time and its peak memory."""

import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.labelled_rows import read_records
from benchmarks.speed.workload import Workload, load_reviews
from deploy.local.downloads import ServerError
from deploy.local.sandbox import AMIF, Sandbox, sandbox_on_local_servers

Arguments = list[str | Path]


def measure(workload: Workload) -> None:
    votes = read_records(workload.data / "votes/train.jsonl.gz")
    reviews = load_reviews(workload.data)
    with_votes: Arguments = ["--catalog", workload.data / "votes/catalog.jsonl.gz"]

    def answers(rows: int) -> Path:
        return workload.write("answers", islice(workload.traffic.stream("a"), rows))

    def documents(rows: int) -> Path:
        named = ({"doc_id": n, "product_id": n // 20} for n in range(rows))
        return workload.write("documents", map(dict.__or__, reviews, named))

    def voted(rows: int) -> Path:
        return workload.write("voted", votes[:: len(votes) // rows][:rows])

    commands: dict[str, tuple[int, Callable[[int], Arguments]]] = {
        "score": (10_000, lambda rows: [answers(rows), "--catalog", workload.catalog]),
        "index": (3_000, lambda rows: [documents(rows)]),
        "publish": (10_000, lambda rows: [answers(rows)]),
        "replay": (10_000, lambda rows: [answers(rows)]),
        "train": (
            850,
            lambda rows: [
                voted(rows),
                *with_votes,
                "--epochs=2",
                f"--out={workload.folder}/{rows}",
            ],
        ),
        "evaluate": (850, lambda rows: [voted(rows), *with_votes]),
    }
    print("\ncommands, fast, start-up included")
    with sandbox_on_local_servers(profile="fast") as sandbox:
        sandbox.amif("init")
        print(f"--help    {min(_run(sandbox, ['--help'])[0] for _ in range(5)):.2f} s")
        for name, (usual, arguments) in commands.items():
            figures = []
            for rows in (usual, 10 * usual):
                seconds, memory = _run(sandbox, [name, *arguments(rows)])
                figures.append(f"{rows:7,} rows {seconds:5.1f} s {memory >> 20:5,} MiB")
            print(f"{name:10}{'   '.join(figures)}", flush=True)


def _run(sandbox: Sandbox, arguments: Arguments) -> tuple[float, int]:
    """Seconds, and the most bytes that the largest of its processes was seen to hold."""
    log_file, started, most = sandbox.folder / "command.log", time.perf_counter(), 0
    with log_file.open("w") as log:
        command = psutil.Popen(
            [*AMIF, *arguments], env=sandbox.environment, stdout=subprocess.DEVNULL, stderr=log
        )
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            most = max(most, *(p.memory_info().rss for p in (command, *command.children())))
        time.sleep(0.02)
    if command.returncode:
        raise ServerError(f"`amif {arguments[0]}` failed: {log_file.read_text()}")
    return time.perf_counter() - started, most
