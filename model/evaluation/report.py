"""One self-contained HTML page of a model's figures, curves and worst mistakes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from model.cases import CONTRADICTED, GROUNDINGS, VERACITIES
from model.evaluation import measures
from model.evaluation.comparison import Comparison
from model.evaluation.results import (
    Outcomes,
    Result,
    Section,
    grounding_outcomes,
    merged,
    veracity_outcomes,
)
from model.judge import Judge

MISTAKES_SHOWN = 10
CHANGES_SHOWN = 200
HEAT_MAP_TOKENS = 24
_CURVE_POINTS = 300


def write_report(
    path: Path,
    judge: Judge,
    results: Sequence[Result],
    sections: dict[str, Section],
    comparison: Comparison | None,
) -> None:
    heads = []
    if (grounded := grounding_outcomes(results)).results:
        heads.append(_head("Grounding", grounded, GROUNDINGS, CONTRADICTED, judge))
    if (voted := veracity_outcomes(results)).results:
        heads.append(_head("Veracity", merged(voted), VERACITIES, VERACITIES.index("FALSE"), judge))
    templates = Environment(
        loader=PackageLoader("model.evaluation", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html").render(
        judge=judge,
        rows=len(results),
        sections=sections,
        heads=heads,
        comparison=comparison,
        changes_shown=CHANGES_SHOWN,
        tokens_shown=HEAT_MAP_TOKENS,
    )
    path.write_text(page, encoding="utf-8")


def _head(
    title: str, outcomes: Outcomes, classes: Sequence[str], sought: int, judge: Judge
) -> dict[str, Any]:
    results, truth, found, chances = outcomes
    ones = np.ones(len(truth))
    precision, recall = measures.precision_recall(truth == sought, chances[:, sought], ones)
    claimed, observed, _ = measures.reliability(truth, chances, ones)
    # Worst is a wrong result that left the truth the least chance.
    by_chance = chances[np.arange(len(truth)), truth].argsort(kind="stable")
    worst = by_chance[(truth != found)[by_chance]][:MISTAKES_SHOWN]
    return {
        "title": title,
        "classes": classes,
        "sought": classes[sought],
        "confusion": measures.confusion(truth, found, len(classes), ones).astype(int).tolist(),
        "precision_recall": np.c_[recall, precision][:: 1 + len(recall) // _CURVE_POINTS].tolist(),
        "reliability": np.c_[claimed, observed].tolist(),
        "mistakes": [
            {
                "case": results[row].example.case,
                "answer_id": results[row].example.answer_id,
                "citations": results[row].judgement.citations,
                "truth": classes[truth[row]],
                "found": classes[found[row]],
                "chance": chances[row, found[row]],
                "heat_map": judge.inference.heat_map(results[row].example.case),
            }
            for row in worst
        ],
    }
