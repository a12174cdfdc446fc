"""Plain JSON over HTTP, which Elasticsearch 8 and 9 and OpenSearch all accept.

The `elasticsearch` client proper sends a media type that only Elasticsearch 9 does, so this uses
its transport layer.
"""

import ssl
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
import structlog
import tenacity
from elastic_transport import AiohttpHttpNode, HttpHeaders, TlsError, TransportError
from elastic_transport.client_utils import basic_auth_to_header, url_to_node_config

from retrieval.errors import RetrievalError

log = structlog.get_logger()
Result = TypeVar("Result")

_LONGEST_WAIT_SECONDS = 5
_ATTEMPTS_BETWEEN_LOGS = 12


class Unavailable(Exception):
    """The server is down, busy or gave a partial answer. Trying again may work."""


class Rejected(Exception):
    """The server will never accept this request. `reason` may quote it, so is kept out of logs."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(f"Elasticsearch rejected the request: {kind}")
        self.kind = kind
        self.reason = reason


class Client:
    def __init__(
        self,
        url: str,
        *,
        ca_file: Path | None = None,
        login: tuple[str, str] | None = None,
        api_key: str | None = None,
        timeout_seconds: float = 30,
        patience_seconds: float | None = None,
    ) -> None:
        """An outage is waited out for `patience_seconds`; None means for as long as it lasts."""
        try:
            config = url_to_node_config(url, use_default_ports_for_scheme=True)
        except ValueError:  # its message would quote a password
            raise RetrievalError("AMIF_ELASTICSEARCH_URL is not a valid URL") from None
        headers = {**config.headers, "accept": "application/json"}
        if login:
            headers["authorization"] = basic_auth_to_header(login)
        if api_key:
            headers["authorization"] = f"ApiKey {api_key.strip()}"
        config = config.replace(headers=headers, request_timeout=timeout_seconds)
        if config.scheme == "https":
            try:
                config = config.replace(ssl_context=ssl.create_default_context(cafile=ca_file))
            except OSError:
                raise RetrievalError(f"{ca_file} is not a readable PEM certificate") from None
        self._node = AiohttpHttpNode(config)
        self._patience_seconds = patience_seconds
        self.address: str = self._node.base_url

    async def aclose(self) -> None:
        await self._node.close()

    async def call(self, method: str, path: str, body: object = None) -> Any:
        """A request that waits out outages."""
        payload = None if body is None else msgspec.json.encode(body)
        return await self.patiently(lambda: self._send(method, path, payload, "application/json"))

    async def send_lines(self, path: str, lines: Iterable[object]) -> Any:
        """One attempt at `_msearch` or `_bulk`, whose items the caller must still check."""
        payload = msgspec.json.Encoder().encode_lines(lines)
        return await self._send("POST", path, payload, "application/x-ndjson")

    async def patiently(self, attempt: Callable[[], Awaitable[Result]]) -> Result:
        patience = self._patience_seconds
        retrying = tenacity.retry(
            retry=tenacity.retry_if_exception_type(Unavailable),
            wait=tenacity.wait_random_exponential(0.2, max=_LONGEST_WAIT_SECONDS),
            stop=tenacity.stop_never if patience is None else tenacity.stop_after_delay(patience),
            before_sleep=self._log_wait,
            reraise=True,
        )

        @retrying
        async def attempts() -> Result:
            return await attempt()

        try:
            return await attempts()
        except Unavailable as error:
            raise RetrievalError(
                f"Elasticsearch at {self.address} is not available: {error}. "
                "Check AMIF_ELASTICSEARCH_URL, or start local servers with `make up`"
            ) from None

    def raise_for(self, status: int, error: object) -> None:
        """Raises what fits the status of a failed request, or of a failed item within one."""
        details = error if isinstance(error, dict) else {}
        cause = (details.get("root_cause") or [details])[0]
        kind = str(cause.get("type", f"HTTP {status}"))
        if status == 401:
            raise RetrievalError(
                f"Elasticsearch at {self.address} refused the credentials: check "
                "AMIF_ELASTICSEARCH_USERNAME and _PASSWORD, or AMIF_ELASTICSEARCH_API_KEY"
            )
        if status == 403:
            raise RetrievalError(
                f"Elasticsearch at {self.address} denied access: {cause.get('reason', kind)}"
            )
        passing = status in (408, 429) or status >= 500 or kind == "index_closed_exception"
        if passing and not kind.endswith("_clauses"):  # some servers give too many clauses a 500
            raise Unavailable(kind)
        raise Rejected(kind, str(cause.get("reason", kind)))

    async def _send(self, method: str, path: str, payload: bytes | None, media_type: str) -> Any:
        try:
            meta, raw = await self._node.perform_request(
                method, path, payload, HttpHeaders({"content-type": media_type})
            )
        except TransportError as error:
            if isinstance(error, TlsError) and "CERTIFICATE_VERIFY_FAILED" in error.message:
                raise RetrievalError(
                    f"the certificate of {self.address} could not be verified: "
                    f"set AMIF_ELASTICSEARCH_CA_FILE, and check the host name. {error.message}"
                ) from None
            raise Unavailable(error.message) from None
        try:
            reply = msgspec.json.decode(raw, type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeDecodeError):
            if meta.status < 300:
                raise Unavailable("the reply is not Elasticsearch's JSON") from None
            reply = {}
        if meta.status >= 300:
            self.raise_for(meta.status, reply.get("error"))
        return reply

    def _log_wait(self, state: tenacity.RetryCallState) -> None:
        if state.outcome and state.attempt_number % _ATTEMPTS_BETWEEN_LOGS == 1:
            log.warning(
                "elasticsearch_unavailable",
                address=self.address,
                cause=str(state.outcome.exception()),
                waited_seconds=round(state.seconds_since_start or 0),
            )


def index_path(index: str) -> str:
    return "/" + quote(index, safe="*,:")
