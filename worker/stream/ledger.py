"""The commit rule: an offset is committed only when all that was read before it is confirmed."""

from collections import deque
from dataclasses import dataclass

Positions = dict[tuple[str, int], int]
"""The next offset to read in each partition."""


@dataclass
class Receipt:
    """For one batch. Whoever publishes its outputs sets `confirmed`, from any thread."""

    positions: Positions
    confirmed: bool = False


class Ledger:
    """Batches in the order they were read, under one assignment of partitions.

    It keeps the consumer's position after each batch, not the records' offsets. So the gaps that
    compaction, aborted transactions and their markers leave can neither be skipped into nor
    stall a commit, and cost no memory.
    """

    def __init__(self) -> None:
        self._receipts: deque[Receipt] = deque()
        self._safe: Positions = {}

    def open(self, positions: Positions) -> Receipt:
        self._receipts.append(Receipt(positions))
        return self._receipts[-1]

    def skip_to(self, positions: Positions) -> None:
        """The consumer got to `positions` without meeting a record."""
        if self._receipts and self._receipts[-1].confirmed:
            self._receipts[-1].positions = self._receipts[-1].positions | positions
        else:
            self.open(positions).confirmed = True

    def committable(self) -> Positions:
        while self._receipts and self._receipts[0].confirmed:
            self._safe |= self._receipts.popleft().positions
        return dict(self._safe)

    @property
    def settled(self) -> bool:
        return all(receipt.confirmed for receipt in self._receipts)
