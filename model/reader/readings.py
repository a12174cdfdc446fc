"""Has the cross-encoder read each answer against the sentences that AMIF ranks first."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from model.cases import MAX_SENTENCES, UNSUPPORTED, Case
from model.fusion import CLAIM_SHAPES, READING_WIDTH
from model.reader.reader import Pair, Reader
from model.runtime import Runtime
from model.text.claims import claims

SENTENCES_READ = 2
LEAST_RELEVANCE = math.log(0.05)


def worth_reading(log_relevance: Tensor, checkable: Tensor) -> Tensor:
    rank = log_relevance.argsort(descending=True, stable=True).argsort()
    return checkable & (rank < SENTENCES_READ) & (log_relevance > LEAST_RELEVANCE)


def readings(reader: Reader, cases: Sequence[Case], chosen: Tensor, runtime: Runtime) -> Tensor:
    """Per sentence: the odds for the answer's yes or no, those for its statement, and a one."""
    pairs, places = [], []
    for row, position in chosen.nonzero().tolist():
        context = cases[row].context
        made = claims(context.question, cases[row].answer)
        shape = 2 if len(made) == 2 else int(made[0].polarity == 0)
        for claim in made:
            pairs.append(Pair(context.evidence[position], claim.text))
            places.append((row, position, shape, claim.polarity))

    logits = reader.read(pairs, runtime).numpy()
    odds = logits[:, :UNSUPPORTED] - logits[:, UNSUPPORTED:]
    result = np.zeros((len(cases), MAX_SENTENCES, CLAIM_SHAPES, READING_WIDTH), np.float32)
    for (row, position, shape, polarity), pair in zip(places, odds, strict=True):
        reading = result[row, position, shape]
        if polarity:
            reading[:2] = pair[::polarity]  # A "no" is supported where the statement is not.
        else:
            reading[2:4] = pair
        reading[4] = 1
    return torch.from_numpy(result).flatten(2)
