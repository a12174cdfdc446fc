"""An event loop on a thread of its own, so that heartbeats go on while the main loop is busy."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")


class SideLoop:
    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._closed = asyncio.Event()
        threading.Thread(target=self._serve, name=name, daemon=True).start()

    async def run(self, coroutine: Coroutine[Any, Any, Result]) -> Result:
        """Cancelling the caller cancels `coroutine` too."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, self._loop))

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closed.set)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closed.wait())
