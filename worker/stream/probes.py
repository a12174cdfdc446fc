"""Serves /metrics, /healthz and /readyz from a thread, so that they answer whatever else hangs."""

import errno
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from worker.errors import UserError
from worker.settings.kafka import KafkaSettings

DEFAULT_PORTS = range(8066, 8166)
STUCK_SECONDS = 180


class Health:
    def __init__(self) -> None:
        self.ready = False
        self._last_progress: float | None = None

    def note_progress(self) -> None:
        """A batch finished, there is nothing to do, or the wait is for another server."""
        self._last_progress = time.monotonic()

    @property
    def stuck_seconds(self) -> float:
        return time.monotonic() - self._last_progress if self._last_progress else 0.0

    @property
    def live(self) -> bool:
        return self.stuck_seconds < STUCK_SECONDS


@contextmanager
def serve_probes(
    settings: KafkaSettings, health: Health, registry: CollectorRegistry
) -> Iterator[int]:
    """Yields the port."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path, content_type = self.path.partition("?")[0], "text/plain"
            probes = {"/healthz": health.live, "/readyz": health.ready}
            if path == "/metrics":
                status, content_type = HTTPStatus.OK, CONTENT_TYPE_LATEST
                body = generate_latest(registry)
            elif path in probes:
                status = HTTPStatus.OK if probes[path] else HTTPStatus.SERVICE_UNAVAILABLE
                body = f"{status.phrase}\n".encode()
            else:
                status, body = HTTPStatus.NOT_FOUND, b"Try /metrics, /healthz or /readyz\n"
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Scrapes are not worth a line."""

    with _bind(settings, Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.2], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def _bind(settings: KafkaSettings, handler: type[BaseHTTPRequestHandler]) -> ThreadingTCPServer:
    host, chosen = settings.metrics_host, settings.metrics_port

    class Server(ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = daemon_threads = True

        def handle_error(self, request: object, client_address: object) -> None:
            """A scraper that hangs up is not worth a traceback among the JSON lines."""

    for port in DEFAULT_PORTS if chosen is None else [chosen]:
        try:
            return Server((host, port), handler)
        except OSError as error:
            problem = f"cannot serve metrics on {host}:{port}: {error.strerror}"
            if error.errno != errno.EADDRINUSE:
                break
    raise UserError(f"{problem}; check AMIF_METRICS_HOST and AMIF_METRICS_PORT")
