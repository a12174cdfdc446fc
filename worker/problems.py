"""Bad records, told to the user one by one while the others are handled."""

import sys

from worker.errors import UserError


class Problems:
    """Prints each as it is met, and fails the command at its end."""

    def __init__(self, subject: str = "record") -> None:
        self._subject = subject
        self.count = 0

    def tell(self, message: str) -> None:
        self.count += 1
        print(printable(message), file=sys.stderr)

    def raise_if_any(self) -> None:
        if self.count:
            many = f"{self.count:,} bad {self._subject}{'s' if self.count > 1 else ''}"
            raise UserError(f"{many}, named above; any others were processed")


def printable(text: str, width: int | None = None) -> str:
    """On one line, and with nothing that a terminal would obey."""
    plain = "".join(c if c.isprintable() else " " for c in text)
    return plain if width is None or len(plain) <= width else plain[: width - 1] + "…"
