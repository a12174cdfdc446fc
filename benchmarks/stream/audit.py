"""Compares what a fault run sent with what its output topics hold."""

import base64
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from benchmarks.stream.traffic import Row


@dataclass(frozen=True)
class Audit:
    lost: int
    good_dead_lettered: int
    without_evidence: int
    """Verdicts that cite nothing although their product has a title, which is always cited."""
    duplicates: int
    largest_difference: float
    """Between a probability and the same one in a duplicate."""

    def passes(self, tolerance: float) -> bool:
        harm = self.lost + self.good_dead_lettered + self.without_evidence
        return not harm and self.largest_difference <= tolerance


def audit(
    good: set[str],
    bad: set[str],
    catalog: list[Row],
    verdicts: Iterable[Row],
    letters: Iterable[Row],
) -> Audit:
    """`good` and `bad` are the keys of the records that were sent."""
    titled = {document["product_id"] for document in catalog if document["kind"] == "title"}
    twins: defaultdict[str, list[list[float]]] = defaultdict(list)
    without_evidence = 0
    for verdict in verdicts:
        heads = (verdict["probabilities"], verdict["grounding_probabilities"])
        twins[verdict["answer_id"]].append([p for head in heads for p in head.values()])
        without_evidence += verdict["product_id"] in titled and not verdict["evidence"]
    dead = {base64.b64decode(letter["key"]).decode() for letter in letters}
    spreads = (max(ps) - min(ps) for rows in twins.values() for ps in zip(*rows, strict=True))
    return Audit(
        lost=len(good - twins.keys() - dead) + len(bad - dead),
        good_dead_lettered=len(good & dead),
        without_evidence=without_evidence,
        duplicates=sum(len(rows) - 1 for rows in twins.values()),
        largest_difference=max(spreads, default=0.0),
    )
