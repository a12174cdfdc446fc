"""One question's share of the model's work, without padding, in a form that can be cached."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from model.cases import MAX_SENTENCES
from model.network.amif import Contexts
from model.network.inputs import ContextTokens
from model.network.matches import COMPARISON_WIDTH
from model.text.vectors import PADDING
from model.triage.classifier import QUESTION_KINDS, QuestionKind


class Encoding(NamedTuple):
    facts: np.ndarray
    """The question's kind, whether it or a sentence was cut, and the length of each sentence."""
    question_tokens: np.ndarray
    """Each token's id, first character and end."""
    question_states: np.ndarray
    sentence_ids: np.ndarray
    token_summaries: np.ndarray
    sentence_states: np.ndarray

    @property
    def question_kind(self) -> QuestionKind:
        return QUESTION_KINDS[int(self.facts[0])]

    @property
    def cut(self) -> bool:
        return bool(self.facts[1])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.question_tokens), max(self.facts[2:].tolist())


def split(
    contexts: Contexts, tokens: Sequence[ContextTokens], kinds: Sequence[QuestionKind]
) -> list[Encoding]:
    questions = _array(torch.cat([contexts.question_states, contexts.question_weights.mT], -1))
    sentences = _array(
        torch.cat([contexts.sentences, contexts.trusted, contexts.question_comparisons], -1)
    )
    summaries = _array(contexts.token_summaries)
    ids = contexts.sentence_ids.cpu().numpy().astype(np.int32)
    real = ids != PADDING
    lengths = real.sum(-1).tolist()
    return [
        # Copies, so that one cached entry does not keep its whole batch in memory.
        Encoding(
            np.array(
                [QUESTION_KINDS.index(kind), any(t.cut for t in (question, *read)), *lengths[row]],
                np.int32,
            ),
            np.column_stack([question.ids, question.offsets]).astype(np.int32),
            questions[row, : len(question.ids)].copy(),
            ids[row][real[row]],
            summaries[row][real[row]],
            sentences[row].copy(),
        )
        for row, ((question, read), kind) in enumerate(zip(tokens, kinds, strict=True))
    ]


def join(encodings: Sequence[Encoding]) -> Contexts:
    facts, tokens, questions, ids, summaries, sentences = zip(*encodings, strict=True)
    question_lengths = np.array([len(part) for part in tokens])
    sentence_lengths = np.stack(facts)[:, 2:]
    question = _pad(questions, question_lengths)
    states = torch.from_numpy(np.stack(sentences))
    own, trusted = states[..., :-COMPARISON_WIDTH].chunk(2, -1)
    return Contexts(
        _pad(tokens, question_lengths)[..., 0].long(),
        question[..., :-MAX_SENTENCES].contiguous(),
        question[..., -MAX_SENTENCES:].mT,
        _pad(ids, sentence_lengths).long(),
        _pad(summaries, sentence_lengths),
        own,
        trusted,
        states[..., -COMPARISON_WIDTH:],
    )


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.float().cpu().numpy()


def _pad(parts: Sequence[np.ndarray], lengths: np.ndarray) -> torch.Tensor:
    real = np.arange(max(1, lengths.max())) < lengths[..., None]
    result = np.zeros(real.shape + parts[0].shape[1:], parts[0].dtype)
    result[real] = np.concatenate(parts)
    return torch.from_numpy(result)
