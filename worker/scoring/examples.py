"""Labelled answers from files, with their evidence found as it is in serving."""

from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import msgspec

from model.examples import Example, Targets
from retrieval.embedded import EmbeddedStore
from retrieval.store import Store
from worker.events.answer import Answer
from worker.evidence import open_store
from worker.files.records import OnBadRow, read_answers
from worker.files.rows import BadRow, BadRowReport
from worker.progress import counted
from worker.scoring.cases import case_of, gather_evidence, request_for
from worker.scoring.factory import retriever_for
from worker.settings import Settings

_RETRIEVED_AT_ONCE = 200


async def load_examples(
    paths: Sequence[Path], settings: Settings, *, catalog: Path | None, elasticsearch: bool
) -> tuple[list[Example], list[BadRowReport]]:
    """The good rows, and for each file a report that has already named its bad ones."""
    reports = [BadRowReport(path) for path in paths]
    rows = [
        row
        for path, report in zip(paths, reports, strict=True)
        for row in _labelled_answers(path, settings, report)
    ]
    examples = []
    async with AsyncExitStack() as stack:
        store: Store = EmbeddedStore([])
        if catalog or elasticsearch:
            store = await stack.enter_async_context(open_store(settings, catalog))
        retriever = retriever_for(store)
        for first in counted(range(0, len(rows), _RETRIEVED_AT_ONCE), "Finding evidence"):
            some = rows[first : first + _RETRIEVED_AT_ONCE]
            requests = [request_for(answer, excluding_itself=True) for answer, _ in some]
            found = await gather_evidence(retriever, requests)
            for (answer, targets), evidence in zip(some, found, strict=True):
                case = case_of(answer, evidence)
                targets = _pointing_into(case.context.evidence, targets, answer)
                examples.append(Example(answer.answer_id, answer.product_id, case, targets))
    return examples, reports


def _labelled_answers(
    path: Path, settings: Settings, on_bad_row: OnBadRow
) -> Iterator[tuple[Answer, Targets]]:
    for row, answer in read_answers(path, settings, on_bad_row):
        if not isinstance(answer, Answer):
            continue
        try:
            targets = _targets(row.fields)
            if targets.decisive is not None and targets.decisive >= len(answer.evidence or ()):
                raise ValueError("decisive must be a position in evidence, counted from 0")
        except ValueError as error:
            on_bad_row(BadRow(row.line, str(error), b""))
        else:
            yield answer, targets


def _targets(fields: dict[str, Any]) -> Targets:
    """Spreadsheets change the case of TRUE and FALSE, and hold votes as text or in two columns."""
    named = {name: fields[name] for name in Targets.__struct_fields__ if name in fields}
    if named.get("label") is not None:
        named["label"] = str(named["label"]).upper()
    if isinstance(named.get("votes"), str):
        named["votes"] = msgspec.json.decode(named["votes"])
    if columns := {
        way: fields[f"votes.{way}"] for way in ("up", "down") if f"votes.{way}" in fields
    }:
        named["votes"] = columns
    return msgspec.convert(named, Targets, strict=False)


def _pointing_into(evidence: tuple[str, ...], targets: Targets, answer: Answer) -> Targets:
    """Of many given sentences only some are used, which moves or drops the deciding one."""
    if targets.decisive is None or answer.evidence is None:
        return targets
    sentence = answer.evidence[targets.decisive]
    if sentence in evidence:
        return msgspec.structs.replace(targets, decisive=evidence.index(sentence))
    return msgspec.structs.replace(targets, decisive=None, grounding=None)
