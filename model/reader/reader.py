"""Asks the cross-encoder what sentences say of claims."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor

from model.batching import by_token_budget, padded
from model.cases import ANSWER_TOKENS, GROUNDINGS, QUESTION_TOKENS, SENTENCE_TOKENS
from model.pretrained import DEBERTA_NLI
from model.reader.deberta import Deberta
from model.text.quotes import straighten

_START, _SEPARATOR = 1, 2


class Pair(NamedTuple):
    sentence: str
    claim: str


class Reader:
    def __init__(self) -> None:
        self.network = Deberta()
        self._tokenizer = Tokenizer.from_file(str(DEBERTA_NLI.fetch("tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True

    def tokenize(self, pairs: Sequence[Pair]) -> list[list[int]]:
        # Lower case, because letter case must not change a result.
        texts = [straighten(text).lower() for pair in pairs for text in pair]
        ids = [e.ids for e in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        claim_tokens = QUESTION_TOKENS + ANSWER_TOKENS
        return [
            [_START, *sentence[:SENTENCE_TOKENS], _SEPARATOR, *claim[:claim_tokens], _SEPARATOR]
            for sentence, claim in zip(ids[::2], ids[1::2], strict=True)
        ]

    @torch.no_grad()
    def read(self, pairs: Sequence[Pair], token_budget: int) -> Tensor:
        """Grounding logits, a row for each pair. A pair that repeats is read once."""
        rows = {pair: row for row, pair in enumerate(dict.fromkeys(pairs))}
        tokens = self.tokenize(list(rows))
        device = self.network.words.device
        logits = torch.empty(len(rows), len(GROUNDINGS), device=device)
        for group in by_token_budget([len(ids) for ids in tokens], token_budget):
            logits[group] = self.network(padded([tokens[row] for row in group]).to(device))
        return logits[[rows[pair] for pair in pairs]].cpu()
