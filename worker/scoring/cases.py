"""What the model and retrieval need of an answer record."""

from collections.abc import Sequence
from typing import NamedTuple

from model.cases import MAX_SENTENCES, Case, Context
from model.text.vectors import WordVectors
from retrieval.records import Query, Sentence
from retrieval.retriever import Retriever
from worker.events.answer import Answer

_SECONDS_A_DAY = 86_400


class Given(NamedTuple):
    """A question that came with its evidence."""

    question: str
    sentences: tuple[str, ...]


Request = Query | Given


def request_for(answer: Answer, *, excluding_itself: bool) -> Request:
    if answer.evidence is not None:
        return Given(answer.question, answer.evidence)
    return Query(answer.product_id, answer.question, answer.answer_id if excluding_itself else None)


async def gather_evidence(
    retriever: Retriever, requests: Sequence[Request]
) -> list[tuple[Sentence, ...]]:
    found = iter(await retriever.retrieve([r for r in requests if isinstance(r, Query)]))
    return [
        tuple(next(found) if isinstance(request, Query) else _given(request))
        for request in requests
    ]


def _given(request: Given) -> list[Sentence]:
    positions: Sequence[int] = range(len(request.sentences))
    if len(positions) > MAX_SENTENCES:
        vectors = WordVectors.load().embed([request.question, *request.sentences])
        likeness = (vectors[1:] * vectors[0]).sum(1)
        positions = (-likeness).argsort(kind="stable")[:MAX_SENTENCES].tolist()
    return [Sentence(f"given-{at}", "given", request.sentences[at]) for at in positions]


def context_of(question: str, evidence: Sequence[Sentence]) -> Context:
    return Context(question, tuple(sentence.text for sentence in evidence))


def case_of(answer: Answer, evidence: Sequence[Sentence]) -> Case:
    days = None
    if answer.asked_at and answer.answered_at:
        days = (answer.answered_at - answer.asked_at).total_seconds() / _SECONDS_A_DAY
    context = context_of(answer.question, evidence)
    return Case(context, answer.answer, answer.category, days, answer.thread)
