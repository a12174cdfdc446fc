"""`amif index`."""

from pathlib import Path
from typing import Annotated

import typer

from worker.errors import UserError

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
    from worker.logs import configure_logging
    from worker.settings import load_settings

    configure_logging()
    settings = load_settings()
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
