"""Remembers what is left of a back-fill, so that the same command resumes it."""

import hashlib
import os
from pathlib import Path

import msgspec

from worker.errors import UserError
from worker.replay.sources import Stretches


class _Saved(msgspec.Struct, tag_field="version", tag=1):
    left: dict[int, tuple[int, int]]


class Checkpoint:
    def __init__(self, identity: str) -> None:
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        name = hashlib.sha256(identity.encode(errors="surrogateescape")).hexdigest()[:16]
        self.path = state / "amif-worker" / f"replay-{name}.json"

    def load(self) -> Stretches | None:
        if not self.path.exists():
            return None
        try:
            saved = msgspec.json.decode(self.path.read_bytes(), type=_Saved)
        except (OSError, msgspec.DecodeError) as error:
            raise UserError(f"cannot resume from {self.path} ({error}): use --restart") from None
        return {partition: range(*bounds) for partition, bounds in saved.left.items()}

    def save(self, left: Stretches) -> None:
        saved = _Saved({partition: (span.start, span.stop) for partition, span in left.items()})
        draft = self.path.with_suffix(".draft")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(msgspec.json.encode(saved))
            draft.replace(self.path)
        except OSError as error:
            message = f"cannot save progress ({error}): set XDG_STATE_HOME to a writable folder"
            raise UserError(message) from None

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)
