"""Turns each record of a batch into a verdict, a deletion or a refusal."""

import traceback
import uuid
from pathlib import Path
from typing import NamedTuple

import msgspec
from tenacity import AsyncRetrying, stop_after_attempt

from retrieval.errors import RetrievalError
from worker.errors import UserError
from worker.events.answer import Answer, Deletion
from worker.events.decoding import AnswerDecoder, InvalidRecord
from worker.events.verdict import OLDEST_TIME, Source, Verdict
from worker.kafka.records import Record, first_seen
from worker.scoring.scorer import Scorer, Submission
from worker.settings import Settings


class Refusal(NamedTuple):
    reason: str
    detail: str


Outcome = Verdict | Deletion | Refusal


class Examiner:
    def __init__(self, settings: Settings, scorer: Scorer, source: Source) -> None:
        self._settings = settings
        self._scorer = scorer
        self._source = source
        self._decoder = AnswerDecoder(settings)
        self._known_good = Submission(Answer("0", "0", "Is it red?", "Yes."), source, OLDEST_TIME)
        self._failures_in_a_row = 0

    async def examine(self, records: list[Record]) -> list[Outcome]:
        """One outcome for each record, in order. Raises only for faults that are no record's."""
        decoded = [self._decode(record) for record in records]
        scored = iter(await self._score([item for item in decoded if isinstance(item, Submission)]))
        return [next(scored) if isinstance(item, Submission) else item for item in decoded]

    def _decode(self, record: Record) -> Submission | Deletion | Refusal:
        try:
            content = self._decoder.decode(record.value, record.key)
        except InvalidRecord as error:
            return Refusal(error.code, str(error))
        if isinstance(content, Deletion):
            return content
        event_time = first_seen(record, self._settings) or content.answered_at or OLDEST_TIME
        return Submission(content, self._source, event_time)

    async def _score(self, submissions: list[Submission]) -> list[Verdict | Refusal]:
        """Halves a batch that raises, until the records that cause it stand alone."""
        if not submissions:
            return []
        attempts = stop_after_attempt(2 if len(submissions) == 1 else 1)
        try:
            verdicts: list[Verdict] = await AsyncRetrying(stop=attempts, reraise=True)(
                self._scorer.score, submissions
            )
        except RetrievalError:
            raise
        except Exception as error:
            await self._check_scorer()
            if len(submissions) == 1:
                return [self._blame(error)]
            half = len(submissions) // 2
            return await self._score(submissions[:half]) + await self._score(submissions[half:])
        self._known_good, self._failures_in_a_row = submissions[-1], 0
        return [verdict for verdict, _ in zip(verdicts, submissions, strict=True)]

    async def _check_scorer(self) -> None:
        """Scores an answer that is known to be good, with a new question to get past the cache."""
        good = self._known_good
        answer = msgspec.structs.replace(good.answer, question=f"Is it {uuid.uuid4().hex[:8]}?")
        try:
            await self._scorer.score([msgspec.structs.replace(good, answer=answer)])
        except RetrievalError:
            raise
        except Exception as error:
            raise UserError(f"scoring fails for every answer: {describe(error)}") from None

    def _blame(self, error: Exception) -> Refusal:
        self._failures_in_a_row += 1
        if self._failures_in_a_row > self._settings.max_scoring_failures:
            raise UserError(
                f"{self._failures_in_a_row} answers in a row failed to score: {describe(error)}. "
                "If those records are at fault, raise AMIF_MAX_SCORING_FAILURES to get past them"
            ) from None
        return Refusal("scoring_failed", describe(error))


def describe(error: BaseException) -> str:
    """Its type and where it arose, but not its message, which may quote a shopper's text."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = (f"{frame.name} ({Path(frame.filename).name}:{frame.lineno})" for frame in frames)
    return f"{type(error).__name__} in {' > '.join(places)}"
