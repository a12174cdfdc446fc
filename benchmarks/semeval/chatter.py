"""Model-written small talk for the training threads of subtask B.

Whole threads are mostly such replies, and the training files leave them out. The paper samples
them from the forum, which the data does not include.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.semeval.features import Row

CHATTER = "Chatter"
"""Their label. They are NonFactual, and are balanced as a class of their own."""


def chatter_for(rows: Sequence[Row]) -> list[Row]:
    """Each takes the place of a real answer, so that its time gives nothing away."""
    threads = defaultdict(list)
    for row in rows:
        threads[row["question_id"]].append(row)
    lines = Path(__file__).with_name("chatter.tsv").read_text(encoding="utf-8").splitlines()
    return [
        real[number % len(real)] | {"answer": reply, "label": CHATTER}
        for number, (thread, reply) in enumerate(line.split("\t") for line in lines)
        if (real := threads.get(thread))
    ]
