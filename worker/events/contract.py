"""JSON Schemas and an AsyncAPI document, generated from the event types.

python -m worker.events.contract docs/contract
"""

import sys
from pathlib import Path
from typing import Any

import msgspec

from worker.events.answer import Answer, Deletion
from worker.events.dead_letter import DeadLetter
from worker.events.verdict import SCHEMA_VERSION, Verdict
from worker.settings.kafka import KafkaSettings

Json = dict[str, Any]

_RECORDS = {"answer": Answer, "deletion": Deletion, "verdict": Verdict, "dead-letter": DeadLetter}
_KEYS = {
    "answer": "Any. The answer's id keeps its edits in order, and is required on a tombstone.",
    "deletion": "The answer's id.",
    "verdict": "The answer's id.",
    "dead-letter": "Where the record first failed, as topic:partition:offset.",
}


def documents() -> dict[str, Json]:
    """The contract's files, by name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schemas = {f"{name}.schema.json": dialect | schema(name) for name in _RECORDS}
    return schemas | {"asyncapi.json": _asyncapi()}


def schema(name: str) -> Json:
    (root,), definitions = msgspec.json.schema_components([_RECORDS[name]], ref_template="{name}")
    record: Json = _inlined(root, definitions)
    if name == "answer":
        _widen_as_the_decoder_does(record["properties"])
    elif name == "deletion":  # it is an input too, and there it needs no version
        record["required"] = ["answer_id", "deleted"]
    else:  # defaults are always written
        record["required"] = list(record["properties"])
    return record


def _inlined(node: Any, definitions: Json) -> Any:
    if isinstance(node, list | tuple):
        return [_inlined(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inlined(definitions[node["$ref"]], definitions)
    return {key: _inlined(value, definitions) for key, value in node.items()}


def _widen_as_the_decoder_does(properties: Json) -> None:
    for name, original in properties.items():
        absent = ["null"] if "anyOf" in original else []
        if name.endswith("_id"):
            properties[name] = {"type": ["string", "integer", *absent]}
        elif name.endswith("_at"):
            properties[name] = {
                "type": ["string", "number", *absent],
                "description": "An ISO 8601 date or time, or Unix seconds or milliseconds.",
            }


def _asyncapi() -> Json:
    topics = KafkaSettings()
    channels = {
        "answers": ("receive", topics.answers_topic, ["answer", "deletion"]),
        "replay": ("receive", topics.replay_topic, ["answer", "deletion"]),
        "verdicts": ("send", topics.verdicts_topic, ["verdict", "deletion"]),
        "deadLetters": ("send", topics.dead_letter_topic, ["dead-letter"]),
    }
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "amif-worker",
            "version": str(SCHEMA_VERSION),
            "description": "Delivery is at least once. A deletion is final; otherwise keep, for "
            "each answer, the highest revision, then the latest event_time, then scored_at.",
        },
        "defaultContentType": "application/json",
        "channels": {
            channel: {
                "address": topic,
                "messages": {name: {"$ref": f"#/components/messages/{name}"} for name in names},
            }
            for channel, (_, topic, names) in channels.items()
        },
        "operations": {
            channel: {"action": action, "channel": {"$ref": f"#/channels/{channel}"}}
            for channel, (action, _, _) in channels.items()
        },
        "components": {
            "messages": {
                name: {
                    "payload": {"$ref": f"./{name}.schema.json"},
                    "bindings": {"kafka": {"key": {"type": "string", "description": key}}},
                }
                for name, key in _KEYS.items()
            }
        },
    }


if __name__ == "__main__":
    for file_name, document in documents().items():
        content = msgspec.json.format(msgspec.json.encode(document))
        Path(sys.argv[1], file_name).write_bytes(content + b"\n")
