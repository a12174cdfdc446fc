"""One question's share of the network's work, without padding, in a form that can be cached."""

from collections.abc import Sequence
from itertools import pairwise

import msgspec
import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor

from model.cases import MAX_SENTENCES
from model.network.amif import Contexts
from model.network.inputs import ContextTokens
from model.network.matches import COMPARISON_WIDTH, SUMMARY_WIDTH
from model.text.vectors import PADDING


class States(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Ids are int32 and the rest float32, as bytes: those join far quicker than small arrays."""

    cut: bool
    """Whether the question or a sentence was longer than the network reads."""
    question_length: int
    sentence_lengths: tuple[int, ...]
    question_ids: bytes
    question_states: bytes
    sentence_ids: bytes
    token_summaries: bytes
    sentence_states: bytes

    @property
    def shape(self) -> tuple[int, int]:
        return self.question_length, max(self.sentence_lengths)

    @property
    def nbytes(self) -> int:
        return sum(len(part) for part in msgspec.structs.astuple(self) if isinstance(part, bytes))


def split(contexts: Contexts, tokens: Sequence[ContextTokens]) -> list[States]:
    asked, cited = contexts.question_ids != PADDING, contexts.sentence_ids != PADDING
    questions = torch.cat([contexts.question_states, contexts.question_weights.mT], -1)
    sentences = torch.cat([contexts.sentences, contexts.trusted, contexts.question_comparisons], -1)
    return list(
        map(
            States,
            (question.cut or any(s.cut for s in read) for question, read in tokens),
            asked.sum(-1).tolist(),
            map(tuple, cited.sum(-1).tolist()),
            _unpadded(contexts.question_ids.int(), asked),
            _unpadded(questions.float(), asked),
            _unpadded(contexts.sentence_ids.int(), cited),
            _unpadded(contexts.token_summaries.float(), cited),
            _unpadded(sentences.float(), cited[..., 0]),
        )
    )


def join(states: Sequence[States], width: int) -> Contexts:
    asked = _mask([each.question_length for each in states])
    cited = _mask([each.sentence_lengths for each in states])
    questions = _padded([each.question_states for each in states], asked, width + MAX_SENTENCES)
    sizes = [width, width, COMPARISON_WIDTH]
    sentences = _padded([each.sentence_states for each in states], cited[..., 0], sum(sizes))
    return Contexts(
        _padded([each.question_ids for each in states], asked, 1, np.int32)[..., 0].long(),
        questions[..., :width].contiguous(),
        questions[..., width:].mT,
        _padded([each.sentence_ids for each in states], cited, 1, np.int32)[..., 0].long(),
        _padded([each.token_summaries for each in states], cited, SUMMARY_WIDTH),
        *sentences.split(sizes, -1),
    )


def _unpadded(values: Tensor, mask: Tensor) -> list[bytes]:
    real = values.flatten(0, mask.dim() - 1).index_select(0, mask.flatten().nonzero()[:, 0])
    array, ends = real.cpu().numpy(), mask.flatten(1).sum(1).cumsum(0).tolist()
    return [array[start:end].tobytes() for start, end in pairwise([0, *ends])]


def _mask(lengths: Sequence[int] | Sequence[tuple[int, ...]]) -> np.ndarray:
    array = np.array(lengths)
    mask: np.ndarray = np.arange(max(1, array.max())) < array[..., None]
    return mask


def _padded(
    parts: Sequence[bytes], mask: np.ndarray, width: int, dtype: DTypeLike = np.float32
) -> Tensor:
    result = np.zeros((*mask.shape, width), dtype)
    result[mask] = np.frombuffer(b"".join(parts), dtype).reshape(-1, width)
    return torch.from_numpy(result)
