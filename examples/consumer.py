"""Keeps the current verdict of each answer, whatever duplicates and late replays arrive.

amif tail --from-beginning --no-follow | python examples/consumer.py
"""

import json
import math
import sys
from datetime import datetime
from typing import Any

Record = dict[str, Any]


def apply(current: dict[str, Record], record: Record) -> None:
    """A deletion is final. Of two verdicts, the one that ranks higher stays."""
    kept = current.get(record["answer_id"])
    if kept and kept.get("deleted"):
        return
    if not kept or record.get("deleted") or rank(record) > rank(kept):
        current[record["answer_id"]] = record


def rank(verdict: Record) -> tuple[float, datetime, datetime]:
    revision = verdict["revision"]
    return (
        -math.inf if revision is None else revision,
        datetime.fromisoformat(verdict["event_time"]),
        datetime.fromisoformat(verdict["scored_at"]),
    )


if __name__ == "__main__":
    answers: dict[str, Record] = {}
    for line in sys.stdin:
        apply(answers, json.loads(line))
    for answer_id, latest in answers.items():
        print(json.dumps({"answer_id": answer_id, "action": latest.get("action", "deleted")}))
