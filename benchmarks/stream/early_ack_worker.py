"""`amif` with the bug that the fault run exists to catch: a batch is acknowledged when read."""

from worker.cli.main import main
from worker.stream.intake import Batch, Intake

read_batch = Intake.next_batch


async def read_and_acknowledge(self: Intake) -> Batch:
    batch = await read_batch(self)
    batch.receipt.confirmed = True
    return batch


if __name__ == "__main__":
    Intake.next_batch = read_and_acknowledge  # type: ignore[method-assign]
    main()
