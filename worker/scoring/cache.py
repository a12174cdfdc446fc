"""Keeps each question's evidence and encoding for a few minutes, in Redis or in memory."""

import asyncio
import time
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import msgspec
import structlog
from cachetools import TTLCache
from redis.asyncio import Redis
from redis.exceptions import RedisError

from model.inference import Encoding
from retrieval.records import Sentence

FORMAT_VERSION = 1
MEMORY_BYTES = 128 * 2**20
# Past this, computing the entries is quicker than waiting for them.
DEADLINE_SECONDS = 1.0
REST_SECONDS = 5.0

log = structlog.get_logger()


class Entry(NamedTuple):
    evidence: tuple[Sentence, ...]
    encoding: Encoding


_DECODER = msgspec.msgpack.Decoder(Entry)


class Cache(Protocol):
    async def get(self, keys: Sequence[str]) -> dict[str, Entry]: ...

    async def put(self, entries: Mapping[str, Entry]) -> None: ...


class MemoryCache:
    def __init__(self, seconds: float) -> None:
        self._entries: TTLCache[str, Entry] = TTLCache(MEMORY_BYTES, seconds, getsizeof=_size)

    async def get(self, keys: Sequence[str]) -> dict[str, Entry]:
        return {key: entry for key in keys if (entry := self._entries.get(key))}

    async def put(self, entries: Mapping[str, Entry]) -> None:
        self._entries.update(entries)


def _size(entry: Entry) -> int:
    texts = sum(len(sentence.text) for sentence in entry.evidence)
    return texts + entry.encoding.states.nbytes


class RedisCache:
    """Any fault is a miss. After one, Redis is left alone for a while, so scoring keeps pace."""

    def __init__(self, redis: Redis, seconds: int) -> None:
        self._redis = redis
        self._seconds = seconds
        self._resting_until = 0.0

    async def get(self, keys: Sequence[str]) -> dict[str, Entry]:
        values = await self._send([("GET", key) for key in keys])
        return {
            key: entry
            for key, value in zip(keys, values, strict=False)
            if isinstance(value, bytes) and (entry := _decode(key, value))
        }

    async def put(self, entries: Mapping[str, Entry]) -> None:
        await self._send(
            [("SET", key, _encode(key, e), "EX", self._seconds) for key, e in entries.items()]
        )

    async def _send(self, commands: Sequence[tuple[str | bytes | int, ...]]) -> list[object]:
        if not commands or time.monotonic() < self._resting_until:
            return []
        try:
            async with asyncio.timeout(DEADLINE_SECONDS), self._redis.pipeline(False) as pipeline:
                for command in commands:
                    pipeline.execute_command(*command)
                # A full Redis refuses writes and still serves reads.
                replies: list[object] = await pipeline.execute(raise_on_error=False)
                return replies
        except (RedisError, OSError) as error:
            self._resting_until = time.monotonic() + REST_SECONDS
            log.warning("cache_unavailable", error=type(error).__name__)
            return []


def _encode(key: str, entry: Entry) -> bytes:
    body = msgspec.msgpack.encode(entry)
    return _checksum(key, body) + body


def _decode(key: str, value: bytes) -> Entry | None:
    body = memoryview(value)[4:]
    return _DECODER.decode(body) if value[:4] == _checksum(key, body) else None


def _checksum(key: str, body: bytes | memoryview) -> bytes:
    """Covers the key too, so a sound value under the wrong key is also a miss."""
    return zlib.crc32(body, zlib.crc32(key.encode())).to_bytes(4)
