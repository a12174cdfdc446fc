"""One JSON object a line on standard error, from our code and from the libraries alike."""

import logging
import sys
import time

import structlog
from structlog.typing import Processor

REPEAT_SECONDS = 60.0

# Their errors repeat what we report ourselves, and some quote the record that was being handled.
_SILENT_LIBRARIES = ("kafka", "elastic_transport", "faust", "mode")


class QuietRepeats(logging.Filter):
    """Lets each line of a library's source log once in a while: an outage makes them flood."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        place, now = (record.pathname, record.lineno), time.monotonic()
        if now < self._quiet_until.get(place, 0.0):
            return False
        self._quiet_until[place] = now + REPEAT_SECONDS
        return True


def configure_logging() -> None:
    stamp: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    render: list[Processor] = [
        structlog.processors.format_exc_info,
        structlog.processors.JSONRenderer(),
    ]
    structlog.configure(
        processors=[*stamp, *render],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        # Looked up for each line, because progress bars swap the stream while they draw.
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
    )

    libraries = logging.StreamHandler()
    libraries.addFilter(QuietRepeats())
    libraries.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[structlog.stdlib.add_logger_name, *stamp],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *render],
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[libraries], force=True)
    logging.captureWarnings(True)
    for name in _SILENT_LIBRARIES:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
