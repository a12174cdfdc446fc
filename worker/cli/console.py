"""What the Kafka commands share: their start, their reports of bad records, and their output."""

import sys
from typing import TYPE_CHECKING

import typer

from worker.errors import UserError

if TYPE_CHECKING:
    from worker.settings import Settings

ACTION_COLOURS = {"allow": "green", "review": "yellow", "flag": "red"}


def start() -> "Settings":
    from worker.logs import configure_logging
    from worker.settings import load_settings

    configure_logging()
    return load_settings()


class Problems:
    """Tells the user of each bad record as it is met, and fails the command at its end."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, message: str) -> None:
        self.count += 1
        print(printable(message), file=sys.stderr)

    def raise_if_any(self) -> None:
        if self.count:
            raise UserError(f"bad records: {self.count:,}, named above; the rest were handled")


def printable(text: str, width: int | None = None) -> str:
    """On one line, and with nothing that a terminal would obey."""
    plain = "".join(c if c.isprintable() else " " for c in text)
    return plain if width is None or len(plain) <= width else plain[: width - 1] + "…"


def show_output(value: bytes) -> None:
    """One record of the verdict topic, for a person to read."""
    import msgspec

    from worker.events.verdict import Verdict

    try:
        verdict = msgspec.json.decode(value, type=Verdict)
    except (msgspec.DecodeError, UnicodeDecodeError):  # A deletion is short enough as it is.
        print(printable(value.decode(errors="replace"), 200), end="\n\n", flush=True)
        return
    action = typer.style(f"{verdict.action:6}", ACTION_COLOURS[verdict.action], bold=True)
    reasons = ", ".join(verdict.reasons)
    typer.echo(f"{action}  {printable(verdict.answer_id)}  {verdict.verdict}  ({reasons})")
    best = verdict.evidence[0].text if verdict.evidence else None
    for name, text in (
        ("question", verdict.question),
        ("answer", verdict.answer),
        ("evidence", best),
    ):
        if text:
            typer.echo(f"  {name:>8}: {printable(text, 120)}")
    typer.echo()
