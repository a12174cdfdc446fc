from hypothesis import given, settings
from hypothesis import strategies as st

from worker.stream.ledger import Ledger

GAPS = st.sampled_from([0, 0, 0, 1, 2]) | st.integers(0, 2**40)
PARTITIONS = st.sampled_from([("answers", 0), ("answers", 1)])
# A batch is its records, each after a gap, and then a gap that the consumer has also passed.
BATCHES = st.tuples(st.lists(st.tuples(PARTITIONS, GAPS), max_size=5), PARTITIONS, GAPS)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(BATCHES | st.integers(0, 20), max_size=30))
def test_commits_never_pass_an_unconfirmed_record_and_never_stall(steps):
    """Each step reads a batch or confirms one, in any order."""
    ledger, positions, unconfirmed, committed = Ledger(), {}, [], {}

    def check() -> None:
        safe = ledger.committable()
        assert all(safe.get(tp, 0) >= offset for tp, offset in committed.items())
        committed.update(safe)
        for _, records, _ in unconfirmed:
            assert all(safe.get(tp, 0) <= offset for tp, offset in records)
        assert safe == (unconfirmed[0][2] if unconfirmed else positions)

    for step in [*steps, *[0] * len(steps)]:
        if isinstance(step, tuple):
            (contents, trailing, trailing_gap), before, records = step, dict(positions), []
            for tp, gap in contents:
                records.append((tp, positions.get(tp, 0) + gap))
                positions[tp] = records[-1][1] + 1
            positions[trailing] = positions.get(trailing, 0) + trailing_gap
            if records:
                unconfirmed.append((ledger.open(dict(positions)), records, before))
            else:
                ledger.skip_to(dict(positions))
        elif unconfirmed:
            unconfirmed.pop(step % len(unconfirmed))[0].confirmed = True
        check()
    assert ledger.settled


def test_idle_polls_behind_a_stuck_batch_take_no_memory():
    ledger = Ledger()
    ledger.open({("answers", 0): 1})
    for offset in range(2, 1000):
        ledger.skip_to({("answers", 0): offset})
    assert len(ledger._receipts) == 2
