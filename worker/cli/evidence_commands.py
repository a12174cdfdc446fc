"""`amif index` and `amif doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.console import start
from worker.errors import UserError
from worker.problems import printable

app = typer.Typer()


@app.command(epilog="Example: amif index examples/catalog.jsonl")
def index(
    catalog: Annotated[
        Path, typer.Argument(help="Documents as JSON Lines, JSON, CSV, TSV or Parquet; - is stdin.")
    ],
) -> None:
    """Load, update and delete the catalogue documents that answers are checked against.

    A row replaces the document with its doc_id; {"doc_id": "r1", "deleted": true} removes it.
    """
    from worker.evidence import index_catalog
    from worker.files.rows import BadRowReport

    settings = start()
    if settings.evidence_sources:
        raise UserError(
            "AMIF_EVIDENCE_SOURCES is set, so evidence comes from your own indexes, "
            "which amif never writes to: unset it to use `amif index`"
        )
    report = BadRowReport(catalog)
    results = index_catalog(settings, catalog, report)
    counts = ", ".join(f"{results[kind]:,} {kind}" for kind in ("created", "updated", "deleted"))
    absent = f", {results['not_found']:,} to delete were not there" if results["not_found"] else ""
    print(f"{settings.evidence_index}: {counts}{absent}")
    report.raise_if_any()


@app.command(epilog="Example: AMIF_KAFKA_SERVERS=kafka-1:9092 amif doctor")
def doctor() -> None:
    """Check the servers, topics, indexes, model and device, and say how to mend what is wrong.

    Changes nothing. Exits 1 if a check fails; warnings alone exit 0.
    """
    settings = start()
    from worker.doctor import examine

    colours, failed = {"ok": "green", "warning": "yellow", "failed": "red"}, []
    for subject, (status, message) in examine(settings):
        mark = typer.style(f"{status:7}", colours[status], bold=True)
        typer.echo(f"{mark}  {subject:13}  {printable(message)}")
        if status == "failed":
            failed.append(subject)
    if failed:
        raise UserError(f"not ready: {', '.join(failed)}")
