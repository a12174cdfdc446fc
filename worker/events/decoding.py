"""Turns a Kafka record or a file's row into an answer or a deletion."""

import codecs
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from worker.events.answer import Answer, Deletion
from worker.events.fields import (
    MAX_EVIDENCE_CHARACTERS,
    MAX_EVIDENCE_SENTENCES,
    MAX_NESTING,
    MAX_RECORD_BYTES,
    MAX_THREAD_ANSWERS,
    Fields,
    InvalidRecord,
)
from worker.settings.input import InputSettings

__all__ = ["AnswerDecoder", "InvalidRecord", "parse_object"]

# A schema registry's JSON serializer puts a zero byte and a schema id before ordinary JSON.
_REGISTRY_JSON = re.compile(rb'\x00.{4}(?=\{\s*")', re.DOTALL)
_BINARY = re.compile(rb'(?!\s*\{\s*").{0,64}?[\x00-\x08\x0e-\x1f]', re.DOTALL)


class AnswerDecoder:
    """Whatever the input, the only exception raised is `InvalidRecord`."""

    def __init__(self, settings: InputSettings) -> None:
        self._paths = settings.answer_fields

    def decode(self, value: bytes | None, key: bytes | None) -> Answer | Deletion:
        if value is None:
            return _tombstone(key)
        if header := _REGISTRY_JSON.match(value):
            value = value[header.end() :]
        return self.convert(parse_object(value))

    def convert(self, row: Mapping[str, Any]) -> Answer | Deletion:
        fields = Fields(row, self._paths)
        answer_id = fields.required_id("answer_id")
        if fields.flag("deleted"):
            return Deletion(answer_id)
        evidence = fields.texts("evidence", MAX_EVIDENCE_SENTENCES)
        if evidence and sum(map(len, evidence)) > MAX_EVIDENCE_CHARACTERS:
            problem = f"is longer than {MAX_EVIDENCE_CHARACTERS:,} characters in all"
            raise fields.invalid("evidence", problem, "too_large")
        return Answer(
            answer_id=answer_id,
            product_id=fields.required_id("product_id"),
            question=fields.required_text("question"),
            answer=fields.required_text("answer"),
            question_id=fields.id("question_id"),
            category=fields.text("category"),
            asked_at=fields.time("asked_at"),
            answered_at=fields.time("answered_at"),
            revision=fields.number("revision"),
            thread=fields.texts("thread", MAX_THREAD_ANSWERS) or (),
            evidence=evidence,
        )


def parse_object(raw: bytes) -> dict[str, Any]:
    """One JSON object, within the limits on size and nesting."""
    if len(raw) > MAX_RECORD_BYTES:
        raise InvalidRecord("too_large", f"the record is larger than {MAX_RECORD_BYTES:,} bytes")
    try:
        record = msgspec.json.decode(raw.removeprefix(codecs.BOM_UTF8))
        too_deep = raw.count(b"{") + raw.count(b"[") > MAX_NESTING and _too_deep(record)
    except RecursionError:
        too_deep = True
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if _BINARY.match(raw):
            message = "the record is binary, perhaps Avro or Protobuf; only JSON is read"
            raise InvalidRecord("binary_format", message) from None
        cause = error if isinstance(error, msgspec.DecodeError) else "the text is not UTF-8"
        raise InvalidRecord("not_json", f"the record is not valid JSON: {cause}") from None
    if too_deep:
        raise InvalidRecord("too_deep", f"the record is nested more than {MAX_NESTING} deep")
    if not isinstance(record, dict):
        raise InvalidRecord("not_an_object", "the record is JSON, but not an object")
    return record


def _too_deep(record: object) -> bool:
    level = [record]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    return bool(level)


def _tombstone(key: bytes | None) -> Deletion:
    try:
        fields = Fields({"the tombstone's key": (key or b"").decode()}, {})
    except UnicodeDecodeError:
        raise InvalidRecord("invalid_field", "the tombstone's key is not UTF-8 text") from None
    return Deletion(fields.required_id("the tombstone's key"))
