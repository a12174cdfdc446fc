"""Has the cross-encoder settle the answers whose kind their wording leaves in doubt.

Wording gives away "I don't know". Only reading the question too shows that an answer is beside it.
"""

from collections.abc import Sequence

import numpy as np

from model.cases import SUPPORTED, UNSUPPORTED, Case
from model.reader.reader import Pair, Reader
from model.runtime import Runtime
from model.triage.classifier import AnswerKind

OUTPUT_OF_KIND: dict[AnswerKind, int] = {"claim": SUPPORTED, "non_answer": UNSUPPORTED}
# Between these log odds of a non-answer, the wording classifier leaves the kind in doubt.
SURELY_A_CLAIM, SURELY_NO_ANSWER = -3.0, 4.0
_READER_SHARE = 0.7
_QUESTION_CHARACTERS, _ANSWER_CHARACTERS = 200, 400


def kind_pair(case: Case) -> Pair:
    return Pair(case.context.question[:_QUESTION_CHARACTERS], case.answer[:_ANSWER_CHARACTERS])


def reconsidered(
    reader: Reader,
    cases: Sequence[Case],
    evasion: np.ndarray,
    english: Sequence[bool],
    runtime: Runtime,
) -> np.ndarray:
    """The log odds of a non-answer, with the reader's say in those that were in doubt."""
    doubted = np.flatnonzero((evasion > SURELY_A_CLAIM) & (evasion < SURELY_NO_ANSWER) & english)
    logits = reader.read([kind_pair(cases[row]) for row in doubted.tolist()], runtime).numpy()
    odds = logits[:, OUTPUT_OF_KIND["non_answer"]] - logits[:, OUTPUT_OF_KIND["claim"]]
    evasion = evasion.copy()
    evasion[doubted] += _READER_SHARE * (odds - evasion[doubted])
    return evasion
