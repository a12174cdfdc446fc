"""Asks the cross-encoder what sentences say of claims."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from model.batching import by_token_budget, padded
from model.cases import ANSWER_TOKENS, GROUNDINGS, QUESTION_TOKENS, SENTENCE_TOKENS
from model.pretrained import DEBERTA_NLI
from model.reader.deberta import Deberta
from model.runtime import Runtime, to_device
from model.text.quotes import straighten

_START, _SEPARATOR = 1, 2
# A token takes the cross-encoder this many times the memory that it takes AMIF.
_TOKEN_COST = 16
# Starting another batch costs this share of a full one, so more padding than that does not pay.
_BATCH_OVERHEAD = 0.04
# Padded to whole SIMD vectors, a pair's sums nearly always agree to the last bit between batches.
# int8 would magnify a difference there to the size of its own rounding error.
_LENGTH_STEP = 8


class Pair(NamedTuple):
    sentence: str
    claim: str


@cache  # Readers with different adapters share the word table and the tokeniser.
def _pretrained() -> tuple[dict[str, Tensor], Tokenizer]:
    weights = load_file(DEBERTA_NLI.fetch("model.safetensors"))
    return weights, Tokenizer.from_file(str(DEBERTA_NLI.fetch("tokenizer.json")))


class Reader:
    def __init__(self, network: Deberta, tokenizer: Tokenizer) -> None:
        self.network = network
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True
        self._tokenizer = tokenizer

    @classmethod
    def pretrained(cls) -> Self:
        weights, tokenizer = _pretrained()
        return cls(Deberta(weights), tokenizer)

    def tokenize(self, pairs: Sequence[Pair]) -> list[list[int]]:
        # Lower case, because letter case must not change a result.
        texts = [straighten(text).lower() for pair in pairs for text in pair]
        ids = [e.ids for e in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        claim_tokens = QUESTION_TOKENS + ANSWER_TOKENS
        return [
            [_START, *sentence[:SENTENCE_TOKENS], _SEPARATOR, *claim[:claim_tokens], _SEPARATOR]
            for sentence, claim in zip(ids[::2], ids[1::2], strict=True)
        ]

    def read(self, pairs: Sequence[Pair], runtime: Runtime) -> Tensor:
        """Grounding logits, a row for each pair. A pair that repeats is read once."""
        rows = {pair: row for row, pair in enumerate(dict.fromkeys(pairs))}
        tokens = self.tokenize(list(rows))
        lengths = [math.ceil(len(ids) / _LENGTH_STEP) * _LENGTH_STEP for ids in tokens]

        def work() -> Tensor:
            logits = torch.empty(len(rows), len(GROUNDINGS), device=runtime.device)
            budget = runtime.batch_tokens // _TOKEN_COST
            for group in by_token_budget(lengths, budget, budget * _BATCH_OVERHEAD):
                ids = padded([tokens[row] for row in group], lengths[group[-1]])
                logits[group] = self.network(to_device(ids, runtime.device))
            return logits[[rows[pair] for pair in pairs]].cpu()

        return runtime.run(work)
