"""Answers in, verdicts out."""

import asyncio
import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

import msgspec

from model.judge import Judge, Judgement
from retrieval.records import Sentence
from retrieval.retriever import Retriever
from worker.events.answer import Answer
from worker.events.verdict import Evidence, Source, Verdict
from worker.scoring import cache
from worker.scoring.cache import Cache, Entry
from worker.scoring.cases import Request, case_of, context_of, gather_evidence, request_for

T = TypeVar("T")


class Submission(msgspec.Struct, frozen=True):
    answer: Answer
    source: Source
    event_time: datetime


@dataclass
class ScoringStats:
    """Running totals. The cache is asked once for each distinct question in a batch."""

    cache_hits: int = 0
    cache_misses: int = 0
    awaiting_store: int = 0
    """Calls that are retrieving now: this tells a store's outage from a hung model."""
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))


@dataclass(eq=False)
class _LookUp:
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    entries: dict[str, Entry] = field(default_factory=dict)


class Scorer:
    def __init__(
        self,
        judge: Judge,
        retriever: Retriever,
        entries: Cache,
        executor: Executor,
        *,
        with_text: bool = True,
    ) -> None:
        self.stats = ScoringStats()
        self._judge = judge
        self._retriever = retriever
        self._cache = entries
        self._executor = executor
        self._with_text = with_text
        self._under_way: dict[str, _LookUp] = {}
        # All that shapes an entry is in its key, so a new model never reads an old one's.
        origin = _digest((judge.name, judge.inference.runtime.precision, retriever.identity))
        self._key_prefix = f"amif:{cache.FORMAT_VERSION}:{origin[:16]}:"

    async def score(self, submissions: Sequence[Submission]) -> list[Verdict]:
        """Verdicts in the same order. Calls may overlap: one retrieves while another infers."""
        answers = [submission.answer for submission in submissions]
        entries = await self._entries([request_for(a, excluding_itself=False) for a in answers])
        # A thread shares one entry, except for an answer that it cites: that needs its own.
        cited = [row for row, answer in enumerate(answers) if _cites(entries[row], answer)]
        if cited:
            requests = [request_for(answers[row], excluding_itself=True) for row in cited]
            for row, entry in zip(cited, await self._entries(requests), strict=True):
                entries[row] = entry
        return await self._off_loop("inference", lambda: self._verdicts(submissions, entries))

    async def _entries(self, requests: Sequence[Request]) -> list[Entry]:
        """Batches that overlap share many questions, and the first looks those up for both."""
        keys = {request: self._key_prefix + _digest(request) for request in dict.fromkeys(requests)}
        others = {self._under_way[key] for key in keys.values() if key in self._under_way}
        entries = await self._look_up({r: k for r, k in keys.items() if k not in self._under_way})
        for other in others:
            await other.ended.wait()
            entries = other.entries | entries
        # Whatever made another batch fail may not be this one's fault.
        if left := {request: key for request, key in keys.items() if key not in entries}:
            entries = entries | await self._look_up(left)
        return [entries[keys[request]] for request in requests]

    async def _look_up(self, keys: dict[Request, str]) -> dict[str, Entry]:
        look_up = _LookUp()
        self._under_way |= dict.fromkeys(keys.values(), look_up)
        try:
            look_up.entries = await self._cached_or_fresh(keys)
            return look_up.entries
        finally:
            look_up.ended.set()
            for key in keys.values():
                self._under_way.pop(key, None)

    async def _cached_or_fresh(self, keys: dict[Request, str]) -> dict[str, Entry]:
        with self._timed("cache"):
            entries = await self._cache.get(list(keys.values()))
        missing = [request for request, key in keys.items() if key not in entries]
        self.stats.cache_hits += len(entries)
        self.stats.cache_misses += len(missing)
        if missing:
            evidence = await self._retrieve(missing)
            contexts = list(map(context_of, (request.question for request in missing), evidence))
            encoded = await self._off_loop(
                "encoding", lambda: self._judge.inference.encode(contexts)
            )
            fresh = {
                keys[request]: Entry(sentences, encoding)
                for request, sentences, encoding in zip(missing, evidence, encoded, strict=True)
            }
            with self._timed("cache"):
                await self._cache.put(fresh)
            entries |= fresh
        return entries

    async def _retrieve(self, requests: Sequence[Request]) -> list[tuple[Sentence, ...]]:
        self.stats.awaiting_store += 1
        try:
            with self._timed("retrieval"):
                return await gather_evidence(self._retriever, requests)
        finally:
            self.stats.awaiting_store -= 1

    def _verdicts(self, submissions: Sequence[Submission], entries: list[Entry]) -> list[Verdict]:
        pairs = list(zip(submissions, entries, strict=True))
        cases = [case_of(submission.answer, entry.evidence) for submission, entry in pairs]
        judgements = self._judge.judge(cases, [entry.encoding for entry in entries])
        now = datetime.now(UTC)
        return [
            self._verdict(submission, entry.evidence, judgement, now)
            for (submission, entry), judgement in zip(pairs, judgements, strict=True)
        ]

    def _verdict(
        self,
        submission: Submission,
        evidence: Sequence[Sentence],
        judgement: Judgement,
        now: datetime,
    ) -> Verdict:
        answer, judge, with_text = submission.answer, self._judge, self._with_text
        findings = msgspec.structs.asdict(judgement)
        del findings["citations"]
        return Verdict(
            verdict_id=_digest((answer, evidence, judge.name, judge.profile)),
            answer_id=answer.answer_id,
            revision=answer.revision,
            question_id=answer.question_id,
            product_id=answer.product_id,
            question=answer.question if with_text else None,
            answer=answer.answer if with_text else None,
            **findings,
            evidence=[
                Evidence(
                    doc_id=evidence[cited.position].doc_id,
                    kind=evidence[cited.position].kind,
                    text=evidence[cited.position].text if with_text else None,
                    weight=cited.weight,
                    stance=cited.stance,
                )
                for cited in judgement.citations
            ],
            model=judge.name,
            profile=judge.profile,
            source=submission.source,
            event_time=submission.event_time,
            scored_at=now,
        )

    async def _off_loop(self, stage: str, work: Callable[[], T]) -> T:
        timed_work = self._timed(stage)(work)
        return await asyncio.get_running_loop().run_in_executor(self._executor, timed_work)

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.stats.seconds[stage] += time.perf_counter() - started


def _cites(entry: Entry, answer: Answer) -> bool:
    return any(s.doc_id == answer.answer_id and s.kind == "answer" for s in entry.evidence)


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:32]
