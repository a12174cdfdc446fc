"""The `amif` command.

Command modules import torch, Faust and the clients inside their functions, to keep `--help` quick.
"""

import sys

import typer

from model.errors import ModelError
from retrieval.errors import RetrievalError
from worker.cli import evidence_commands, model_commands, stream_commands
from worker.errors import UserError

app = typer.Typer(
    help="Fact-check shoppers' answers to product questions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (model_commands, evidence_commands, stream_commands):
    app.add_typer(group.app)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="amif")
    except (UserError, ModelError, RetrievalError, OSError) as error:
        sys.exit(f"amif: {error}")
