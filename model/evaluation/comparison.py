"""Which verdicts would change if one model took another's place. Needs no labels."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from model.cases import Action, Grounding, Veracity
from model.evaluation.results import Result
from model.judge import Judgement


class Decision(msgspec.Struct, frozen=True):
    action: Action
    grounding: Grounding
    verdict: Veracity


class Change(msgspec.Struct, frozen=True):
    answer_id: str
    question: str
    answer: str
    before: Decision
    after: Decision


class Comparison(msgspec.Struct, frozen=True):
    model: str
    rows: int
    actions: dict[str, int]
    """How many answers go from one action to another, such as "allow to flag"."""
    changes: list[Change]
    """Those of action first."""


def compare(before: Sequence[Result], after: Sequence[Result], new_model: str) -> Comparison:
    changes = [
        Change(example.answer_id, example.case.context.question, example.case.answer, was, now)
        for (example, old), (_, new) in zip(before, after, strict=True)
        if (was := _decision(old)) != (now := _decision(new))
    ]
    changes.sort(key=lambda change: change.before.action == change.after.action)
    actions = Counter(
        f"{change.before.action} to {change.after.action}"
        for change in changes
        if change.before.action != change.after.action
    )
    return Comparison(new_model, len(before), dict(actions.most_common()), changes)


def _decision(judgement: Judgement) -> Decision:
    return Decision(judgement.action, judgement.grounding, judgement.verdict)
