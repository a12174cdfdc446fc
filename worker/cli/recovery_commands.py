"""`amif replay` and `amif dead-letters`: scoring records again."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from worker.cli.console import start
from worker.errors import UserError
from worker.problems import Problems, printable

if TYPE_CHECKING:
    from worker.events.dead_letter import DeadLetter

app = typer.Typer()


def _parse_time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write it like 2026-03-01 or 2026-03-01T14:30+01:00") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _time_option(text: str) -> Any:
    return typer.Option(parser=_parse_time, metavar="TIME", help=f"{text} (ISO 8601, default UTC).")


@app.command(
    epilog="Examples:\n\n"
    "amif replay history.parquet --category Headsets --rate 500\n\n"
    "amif replay --since 2026-03-01 --until 2026-03-08 --product B0001 --dry-run\n\n"
    "amif replay status"
)
def replay(
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="[FILE|status]",
            help="A file of answers, or the word status for the replay workers' progress.",
        ),
    ] = None,
    since: Annotated[datetime | None, _time_option("Read the live topic from this time")] = None,
    until: Annotated[datetime | None, _time_option("Read the live topic up to this time")] = None,
    product: Annotated[
        list[str] | None, typer.Option(help="Only this product's answers. Can be repeated.")
    ] = None,
    category: Annotated[str | None, typer.Option(help="Only this category's answers.")] = None,
    rate: Annotated[
        float | None, typer.Option(min=0.01, help="The most records to send a second.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and send nothing.")] = False,
    restart: Annotated[
        bool, typer.Option("--restart", help="Start over, in place of resuming.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Give the status as JSON.")] = False,
) -> None:
    """Queue old answers for `amif worker --replay`, from a file or from the live topic.

    After an interruption, the same command goes on where it stopped.
    """
    if file == "status":
        return _show_status(as_json)
    if (file is None) == (since is None and until is None):
        raise UserError("name either a file, or a time range with --since and --until")
    if since and until and since >= until:
        raise UserError("--since must be earlier than --until")

    from worker.kafka.connection import connect
    from worker.replay.fill import Selection, fill_replay_topic
    from worker.replay.sources import FileSource, TopicSource

    settings, problems = start(), Problems()
    with connect(settings) as admin:
        tally = fill_replay_topic(
            admin,
            settings,
            FileSource(Path(file), settings)
            if file
            else TopicSource(admin, settings, since, until),
            Selection(tuple(sorted(product or ())), category),
            rate=rate,
            dry_run=dry_run,
            restart=restart,
            on_problem=problems.tell,
        )
    resumed = "resumed an interrupted run: " if tally.resumed else ""
    sent = "would be sent" if dry_run else "sent"
    print(f"{resumed}{tally.chosen:,} of {tally.read:,} {sent} to {settings.replay_topic}")
    return problems.raise_if_any()


def _show_status(as_json: bool) -> None:
    import msgspec

    from worker.replay.status import replay_status

    status = replay_status(start())
    if as_json:
        typer.echo(msgspec.json.encode(status))
        return
    if status.seconds_remaining is not None:
        remaining = str(timedelta(seconds=status.seconds_remaining))
    elif status.workers:
        remaining = "unknown: the workers are yielding to live traffic, or waiting for a server"
    else:
        remaining = "unknown: start `amif worker --replay`"
    print(f"done       {status.done:,}\nleft       {status.left:,}\nworkers    {status.workers}")
    print(f"rate       {status.per_second:,.1f} a second\nremaining  {remaining}")


@app.command(
    "dead-letters",
    epilog="Examples:\n\namif dead-letters\n\namif dead-letters --reason missing_field --resend",
)
def dead_letters(
    reason: Annotated[
        list[str] | None, typer.Option(help="Only this reason. Can be repeated.")
    ] = None,
    origin: Annotated[
        list[str] | None,
        typer.Option(help="Only the record at this topic:partition:offset. Can be repeated."),
    ] = None,
    since: Annotated[datetime | None, _time_option("Only those that failed from then on")] = None,
    send_back: Annotated[
        bool, typer.Option("--resend", help="Send the chosen ones back to be scored.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each one, with its bytes in base64.")
    ] = False,
) -> None:
    """List the records that were not scored, by reason, or send them back after a fix."""
    import msgspec

    from worker.kafka.dead_letters import read_dead_letters, resend
    from worker.progress import counted

    def wanted(letter: "DeadLetter") -> bool:
        return (
            (not reason or letter.reason in reason)
            and (not origin or letter.origin in origin)
            and (not since or letter.failed_at >= since)
        )

    settings, problems = start(), Problems()
    letters = read_dead_letters(settings, wanted, problems.tell)
    if send_back:
        sent = resend(settings, counted(letters, "Sending"), problems.tell)
        print("\n".join(f"{n:,} sent to {topic}" for topic, n in sent.items()) or "nothing sent")
    elif as_json:
        for letter, _ in letters:
            typer.echo(msgspec.json.encode(letter))
    else:
        _show_by_reason(letter for letter, _ in counted(letters, "Reading"))
    problems.raise_if_any()


def _show_by_reason(letters: Iterable["DeadLetter"]) -> None:
    counts: Counter[str] = Counter()
    examples: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for letter in letters:
        counts[letter.reason] += 1
        if len(examples[letter.reason]) < 3:
            examples[letter.reason].setdefault(letter.detail, letter.origin)
    for reason, count in counts.most_common():
        print(f"{count:>7,}  {printable(reason)}")
        for detail, origin in examples[reason].items():
            print(printable(f"{'':9}{detail} (such as {origin})"))
    if not counts:
        print("no dead letters")
