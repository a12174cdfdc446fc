"""What the commands share: their start, and how they show a verdict."""

from typing import TYPE_CHECKING

import typer

from worker.problems import printable

if TYPE_CHECKING:
    from worker.settings import Settings

ACTION_COLOURS = {"allow": "green", "review": "yellow", "flag": "red"}


def start() -> "Settings":
    from worker.logs import configure_logging
    from worker.settings import load_settings

    configure_logging()
    return load_settings()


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
