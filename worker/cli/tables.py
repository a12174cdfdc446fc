"""Verdicts and figures as tables, for a person at a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from worker.cli.console import ACTION_COLOURS
from worker.events.answer import Deletion
from worker.events.verdict import Verdict
from worker.problems import printable

if TYPE_CHECKING:
    from model.evaluation.comparison import Comparison
    from model.evaluation.results import Section

_CELL_CHARACTERS = 160
_CHANGES_SHOWN = 20


def show_verdicts(outputs: Sequence[Verdict | Deletion]) -> None:
    table = Table(box=box.SIMPLE_HEAD, expand=True, leading=1)
    table.add_column("Action", width=21)
    for name in ("Question", "Answer", "Evidence"):
        table.add_column(name, ratio=1, overflow="fold")
    for output in outputs:
        answer_id = (f"\n{printable(output.answer_id, 40)}", "dim")
        if isinstance(output, Deletion):
            table.add_row(Text.assemble("deleted", answer_id))
            continue
        action = (output.action, f"bold {ACTION_COLOURS[output.action]}")
        summary = Text.assemble(
            action, f" {output.verdict}\n", "\n".join(output.reasons), answer_id
        )
        best = output.evidence[0].text if output.evidence else None
        table.add_row(summary, *map(_cell, (output.question, output.answer, best)))
    Console().print(table)


def show_figures(model: str, sections: "dict[str, Section]") -> None:
    for name, section in sections.items():
        title = f"{model}: {name.replace('_', ' ')}, {section.rows:,} rows"
        table = Table("Measure", "Value", "95% interval", title=title, box=box.SIMPLE_HEAD)
        for measure, figure in section.figures.items():
            interval = f"{figure.low:.3f} to {figure.high:.3f}"
            table.add_row(_cell(measure.replace("_", " ")), f"{figure.value:.3f}", interval)
        Console().print(table)


def show_changes(comparison: "Comparison") -> None:
    moves = "".join(f", {count:,} from {move}" for move, count in comparison.actions.items())
    title = f"{comparison.model} changes {len(comparison.changes):,} of {comparison.rows:,}{moves}"
    table = Table("Question", "Answer", "Before", "After", title=title, box=box.SIMPLE_HEAD)
    for change in comparison.changes[:_CHANGES_SHOWN]:
        sides = (f"{d.action}, {d.grounding}, {d.verdict}" for d in (change.before, change.after))
        table.add_row(_cell(change.question), _cell(change.answer), *sides)
    if len(comparison.changes) > _CHANGES_SHOWN:
        table.caption = "Send the output to a file for all of them."
    Console().print(table)


def _cell(text: str | None) -> Text:
    return Text(printable(text or "", _CELL_CHARACTERS))
