"""What the worker publishes in place of a verdict, for a record that it cannot score."""

from datetime import datetime

import msgspec

from worker.events.verdict import SCHEMA_VERSION


class DeadLetter(msgspec.Struct, frozen=True, kw_only=True):
    """A record that was not scored: why, where it lay, and its original bytes in base64."""

    schema_version: int = SCHEMA_VERSION
    reason: str
    """A short fixed code."""
    detail: str
    """Names the field, and never quotes the record."""
    topic: str
    partition: int
    offset: int
    origin: str
    """Where it first failed, as topic:partition:offset. Sending it back does not change this."""
    key: bytes | None
    value: bytes | None
    cut: bool
    """Whether `key` or `value` is only the start of the original, which was too large to send."""
    value_size: int
    value_sha256: str
    event_time: datetime | None
    failed_at: datetime
