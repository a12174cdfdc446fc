"""Groups texts of like length, so that little work goes into padding."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor


def by_token_budget(
    lengths: Sequence[int], budget: int, most_padding: float = math.inf
) -> Iterator[list[int]]:
    """Yields indices, shortest first, in groups whose padded size stays within `budget`."""
    group: list[int] = []
    real = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        size = len(group) * lengths[index]
        if group and (size + lengths[index] > budget or size - real > most_padding):
            yield group
            group, real = [], 0
        group.append(index)
        real += lengths[index]
    if group:
        yield group


def by_shape(shapes: Sequence[tuple[int, ...]], budget: int) -> Iterator[list[int]]:
    """The same for rows of several texts each, all of which are padded."""
    lengths = np.array(shapes)
    waiting = [np.arange(len(shapes))] if shapes else []
    while waiting:
        group = waiting.pop()
        longest = lengths[group].max(0)
        if len(group) == 1 or len(group) * longest.sum() <= budget:
            yield group.tolist()
            continue
        # Cut the most padded text where that saves most, but not so as to leave a sliver.
        text = (longest - lengths[group].mean(0)).argmax()
        group = group[lengths[group, text].argsort(kind="stable")]
        cuts = np.arange(max(1, len(group) // 4), max(2, len(group) * 3 // 4))
        saved = cuts * (longest[text] - lengths[group[cuts - 1], text])
        waiting += np.split(group, [cuts[saved.argmax()] if saved.any() else len(group) // 2])


def padded(rows: Sequence[Sequence[int]], width: int = 1) -> Tensor:
    """The rows as one matrix, filled with zeros to the longest row or to `width`."""
    lengths = np.array([len(row) for row in rows], np.int64)
    matrix = np.zeros((len(rows), lengths.max(initial=width)), np.int64)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
    return torch.from_numpy(matrix)
