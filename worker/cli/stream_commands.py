"""`amif init`, `worker`, `publish` and `tail`."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from worker.cli import recovery_commands
from worker.cli.console import show_output, start
from worker.problems import Problems

app = typer.Typer()


@app.command(epilog="Example: AMIF_KAFKA_SERVERS=kafka-1:9092 amif init")
def init() -> None:
    """Create the topics and the evidence index. Safe to repeat: what exists is left alone."""
    from worker.evidence import create_index
    from worker.kafka.topics import check_topics, create_topics

    settings = start()
    print(*create_topics(settings), sep="\n")
    for warning in check_topics(settings):
        typer.echo(f"warning: {warning}", err=True)
    create_index(settings)
    own = not settings.evidence_sources
    print(f"index {settings.evidence_index} is ready" if own else "your indexes are usable")


@app.command(epilog="Example: AMIF_PROFILE=fast amif worker --replay")
def worker(
    replay: Annotated[
        bool, typer.Option("--replay", help="Work on the replay topic, yielding to live workers.")
    ] = False,
) -> None:
    """Score answers from Kafka and publish their verdicts, until SIGTERM or Ctrl-C.

    Start more workers to share the partitions. Logs are JSON lines on standard error.
    """
    from worker.stream.process import run_worker

    run_worker(start(), replay=replay)


@app.command(epilog="Example: amif publish examples/answers.jsonl")
def publish(
    answers: Annotated[
        Path, typer.Argument(help="Answers as JSON Lines, JSON, CSV, TSV or Parquet; - is stdin.")
    ],
) -> None:
    """Send a file's answers to the live topic. For history, use `amif replay`.

    Rows go as they are: a bad one is reported here, and ends as a dead letter.
    """
    from worker.kafka.publish import publish_file

    settings, problems = start(), Problems()
    sent = publish_file(answers, settings, problems.tell)
    print(f"{sent:,} sent to {settings.answers_topic}")
    problems.raise_if_any()


@app.command(epilog="Example: amif tail --from-beginning --no-follow > verdicts.jsonl")
def tail(
    last: Annotated[int, typer.Option(min=0, help="How many earlier records to show first.")] = 20,
    from_beginning: Annotated[
        bool, typer.Option("--from-beginning", help="Show all earlier records.")
    ] = False,
    follow: Annotated[bool, typer.Option(help="Wait for new records, until Ctrl-C.")] = True,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="JSON even on a terminal.")] = False,
) -> None:
    """Show verdicts and deletions as they are published: one JSON record a line, if piped."""
    from worker.kafka.tail import tail_verdicts

    records = tail_verdicts(start(), last=None if from_beginning else last, follow=follow)
    for record in islice(records, count):
        if as_json or not sys.stdout.isatty():
            typer.echo(record.value)
        else:
            show_output(record.value or b"")


app.add_typer(recovery_commands.app)
