"""A tokenizer with its table of word vectors: MiniLM's by default, or a GloVe file's."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors import safe_open
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from torch.nn.functional import embedding_bag, normalize

from model.errors import ModelError
from model.pretrained import MINILM
from model.text.tokens import WordTokenizer

PADDING = 0
# GloVe files list words by falling frequency; the tail would only swell the checkpoint.
GLOVE_WORDS = 100_000


class WordVectors:
    def __init__(self, tokenizer: Tokenizer, table: torch.Tensor) -> None:
        self.tokenizer = WordTokenizer(tokenizer)
        self.table = table

    @staticmethod
    @cache
    def load() -> "WordVectors":
        with safe_open(MINILM.fetch("model.safetensors"), "pt") as weights:
            table = weights.get_tensor("embeddings.word_embeddings.weight")
        return WordVectors(Tokenizer.from_file(str(MINILM.fetch("tokenizer.json"))), table)

    @classmethod
    def from_glove(cls, path: Path) -> Self:
        ids = {"[PAD]": PADDING, "[UNK]": 1}
        rows: list[np.ndarray] = []
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(islice(lines, GLOVE_WORDS), 1):
                if not line.strip():
                    continue
                # From the right, because a few words of the Common Crawl files hold spaces.
                word, *values = line.strip().rsplit(None, len(rows[0]) if rows else -1)
                try:
                    row = np.array(values, np.float32).reshape(len(rows[0]) if rows else -1)
                except ValueError:
                    raise ModelError(
                        f"{path}, line {number}: expected a word and its vector, "
                        "with as many numbers as on the first line"
                    ) from None
                if word not in ids:
                    ids[word] = len(ids)
                    rows.append(row)
        if not rows or len(rows[0]) < 2:
            raise ModelError(f"{path} does not start with a word and its vector, as GloVe files do")
        tokenizer = Tokenizer(models.WordLevel(ids, unk_token="[UNK]"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        special = [np.zeros_like(rows[0]), np.mean(rows, axis=0)]
        return cls(tokenizer, torch.from_numpy(np.stack([*special, *rows])))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """One unit vector a text: the direction of the sum of its tokens' vectors."""
        tokens = list(map(self.tokenizer.ids, texts))
        ids = torch.from_numpy(np.fromiter(chain.from_iterable(tokens), np.int64))
        starts = torch.from_numpy(np.cumsum([0, *map(len, tokens)]))
        sums = embedding_bag(ids, self.table, starts, mode="sum", include_last_offset=True)
        return normalize(sums).numpy()
