"""`amif score`, `amif train` and `amif evaluate`: the commands that need no Kafka."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from worker.cli.console import start
from worker.errors import UserError

if TYPE_CHECKING:
    from model.examples import Example
    from model.training.calibration import Aim
    from worker.files.rows import BadRowReport
    from worker.settings import Settings

app = typer.Typer()

FORMATS = "JSON Lines, JSON, CSV, TSV or Parquet"
Catalog = Annotated[Path | None, Option(help=f"Find evidence in this catalogue: {FORMATS}.")]
Elasticsearch = Annotated[
    bool, Option("--elasticsearch", help="Find evidence in Elasticsearch, as the workers do.")
]


@app.command(epilog="Example: amif score examples/answers.jsonl --catalog examples/catalog.jsonl")
def score(
    answers: Annotated[Path, Argument(help=f"Answers as {FORMATS}; - is stdin.")],
    catalog: Catalog = None,
) -> None:
    """Score a file of answers, with no servers.

    Prints one JSON verdict a line, in input order, or a table on a terminal.
    """
    settings = start()
    _check_readable(answers, catalog)
    import msgspec

    from retrieval.embedded import EmbeddedStore
    from worker.cli.tables import show_verdicts
    from worker.files.records import read_answers, read_catalog
    from worker.files.rows import BadRowReport
    from worker.progress import counted
    from worker.scoring.from_file import Output, score_file

    def write_lines(outputs: list[Output]) -> None:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(outputs))
        sys.stdout.buffer.flush()

    bad_answers, bad_documents = BadRowReport(answers), BadRowReport(catalog or answers)
    store = EmbeddedStore(read_catalog(catalog, settings, bad_documents) if catalog else [])
    records = (record for _, record in read_answers(answers, settings, bad_answers))
    if sys.stdout.isatty():
        score_file(records, store, settings, show_verdicts)
    else:
        score_file(counted(records, "Scoring"), store, settings, write_lines)
    bad_answers.raise_if_any()
    bad_documents.raise_if_any()


@app.command(epilog="Example: amif train voted.csv --catalog catalog.csv --out my-model")
def train(
    answers: Annotated[
        list[Path], Argument(help="Answers with a label, votes, a grounding or their kinds.")
    ],
    out: Annotated[Path, Option(help="The folder for the model. Serve it with AMIF_MODEL.")],
    catalog: Catalog = None,
    elasticsearch: Elasticsearch = False,
    scratch: Annotated[
        bool, Option("--scratch", help="Start untrained, not from AMIF_MODEL or the shipped model.")
    ] = False,
    variant: Annotated[
        str | None, Option(help="From scratch, as published, base, or an ablation of the paper.")
    ] = None,
    glove: Annotated[
        Path | None, Option(help="From scratch, on the word vectors in this GloVe text file.")
    ] = None,
    epochs: Annotated[int, Option(min=0, help="At most this many. 0 only calibrates.")] = 6,
    tune_cross_encoder: Annotated[
        bool, Option(help="Tune it on groundings and answer kinds: the slow step on a CPU.")
    ] = True,
    flag: Annotated[
        str, Option(help="What the flag threshold aims for: precision=P or recall=R.")
    ] = "precision=0.8",
    review: Annotated[
        str, Option(help="The same for the review threshold. Both need rows with a grounding.")
    ] = "precision=0.4",
    wrong_share: Annotated[
        float, Option(min=0.001, max=0.999, help="The share of real answers that are contradicted.")
    ] = 0.1,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Train a model on labelled answers. Run it again to resume after an interruption."""
    settings = start()
    _check_readable(*answers, catalog, glove)
    from model.network.config import VARIANTS
    from model.training import pipeline
    from model.training.calibration import Aims

    if variant and variant not in VARIANTS:
        raise UserError(f"--variant must be one of {', '.join(VARIANTS)}")
    aims = Aims(_aim("--flag", flag), _aim("--review", review), wrong_share)
    plan = pipeline.Plan(
        start=settings.model,
        scratch=bool(scratch or variant or glove),
        variant=variant or "full",
        glove=glove,
        epochs=epochs,
        tune_reader=tune_cross_encoder,
        seed=seed,
    )
    examples, reports = _examples(answers, settings, catalog, elasticsearch)
    checkpoint = pipeline.train(examples, out, plan, aims, settings.device)
    print(f"{checkpoint.name} is in {out}. Serve it with AMIF_MODEL={out}")
    for report in reports:
        report.raise_if_any()


@app.command(epilog="Example: amif evaluate test.jsonl --against my-model --report report.html")
def evaluate(
    answers: Annotated[
        list[Path], Argument(help="Answers with a label, votes or a grounding; any for --against.")
    ],
    catalog: Catalog = None,
    elasticsearch: Elasticsearch = False,
    against: Annotated[
        Path | None, Option(metavar="MODEL", help="Show which verdicts this model would change.")
    ] = None,
    report: Annotated[Path | None, Option(help="Also write this HTML page.")] = None,
) -> None:
    """Measure AMIF_MODEL, or the shipped model. Prints JSON, or tables on a terminal."""
    settings = start()
    _check_readable(*answers, catalog)
    if report and not report.parent.is_dir():
        raise UserError(f"--report: there is no folder {report.parent}")
    import msgspec

    from model.evaluation.comparison import compare
    from model.evaluation.report import write_report
    from model.evaluation.results import judge_all, summarise
    from worker.cli.tables import show_changes, show_figures
    from worker.scoring.factory import load_judge

    examples, reports = _examples(answers, settings, catalog, elasticsearch)
    if not against and not any(e.targets.veracity_label or e.targets.grounding for e in examples):
        raise UserError("no row has a label, votes or a grounding; only --against works without")
    judges = [load_judge(settings), *([load_judge(settings, against)] if against else [])]
    results = [judge_all(judge, examples) for judge in judges]
    figures = {judge.name: summarise(each) for judge, each in zip(judges, results, strict=True)}
    comparison = compare(results[0], results[1], judges[1].name) if against else None

    if sys.stdout.isatty():
        for name, sections in figures.items():
            show_figures(name, sections)
        if comparison:
            show_changes(comparison)
    else:
        summary = {"profile": settings.profile, "figures": figures, "against": comparison}
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    if report:
        write_report(report, judges[0], results[0], figures[judges[0].name], comparison)
    for bad_rows in reports:
        bad_rows.raise_if_any()


def _check_readable(*paths: Path | None) -> None:
    """Before the seconds that loading the model takes."""
    for path in paths:
        if path and str(path) != "-" and not path.exists():
            raise UserError(f"{path}: there is no such file")


def _examples(
    answers: list[Path], settings: "Settings", catalog: Path | None, elasticsearch: bool
) -> "tuple[list[Example], list[BadRowReport]]":
    import asyncio

    import torch

    from worker.scoring.examples import load_examples

    if settings.threads:
        torch.set_num_threads(settings.threads)
    if catalog and elasticsearch:
        raise UserError("give --catalog or --elasticsearch, not both")
    return asyncio.run(
        load_examples(answers, settings, catalog=catalog, elasticsearch=elasticsearch)
    )


def _aim(option: str, text: str) -> "Aim":
    import msgspec

    from model.training.calibration import Aim

    try:
        return msgspec.convert(text.split("="), Aim, strict=False)
    except msgspec.ValidationError:
        raise UserError(f"{option} takes precision=P or recall=R, from 0 to 1") from None
