"""The worker as a process: signals, priority and the exit status."""

import asyncio
import gc
import os
import signal
import threading
from collections.abc import Callable

import structlog

from retrieval.errors import RetrievalError
from worker.errors import UserError
from worker.settings import Settings

EXIT_SECONDS = 22
REPLAY_NICENESS = 15

log = structlog.get_logger()


def run_worker(settings: Settings, *, replay: bool) -> None:
    # Until the worker reads its first record, there is nothing to finish.
    _on_stop_signal(lambda: os._exit(0))
    if replay:
        os.nice(REPLAY_NICENESS)  # Before any thread starts, so that all inherit it.

    from worker.stream.probes import serve_probes
    from worker.stream.worker import Worker

    worker = Worker(settings, replay=replay)

    def stop() -> None:
        worker.stopping.set()
        _exit_soon(0)

    async def serve() -> None:
        from worker.scoring.factory import open_scorer

        async with open_scorer(settings) as scorer:
            gc.freeze()  # Full collections would otherwise pause to walk torch's objects.
            _on_stop_signal(stop)
            try:
                await worker.run(scorer)
            except Exception as error:
                _exit_soon(1)
                raise _for_the_user(error) from None

    with serve_probes(settings, worker.health, worker.metrics.registry) as port:
        log.info("worker_starting", source=worker.source, metrics_port=port, pid=os.getpid())
        worker.check_kafka()
        asyncio.run(serve())


def _for_the_user(error: Exception) -> Exception:
    from worker.stream.outcomes import describe

    if not isinstance(error, UserError | RetrievalError):
        error = UserError(f"the worker met a bug: {describe(error)}")
    log.error("worker_failed", cause=str(error))
    return error


def _on_stop_signal(action: Callable[[], None]) -> None:
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: action())


def _exit_soon(status: int) -> None:
    """In case a clean exit hangs, as it does on a thread that is stuck in inference."""
    timer = threading.Timer(EXIT_SECONDS, os._exit, [status])
    timer.daemon = True
    timer.start()
