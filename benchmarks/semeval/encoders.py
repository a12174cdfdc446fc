"""The transformers that give the benchmark its stronger sentence embeddings."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import normalize

from model.pretrained import MINILM
from worker.progress import counted

_BATCH = 16
_MAX_TOKENS = 128


class Transformer(NamedTuple):
    name: str
    commit: str
    first_layer: int
    """Those below the last know more of how a post is worded, and less of its topic."""

    def embed(self, texts: Sequence[str], cache: Path | None) -> np.ndarray:
        """[layers, texts, width]. Texts that `cache` holds are read, and others are added to it."""
        files = {text: self._cache_file(cache, text) for text in texts} if cache else {}
        vectors = {text: np.load(file) for text, file in files.items() if file.exists()}
        if missing := sorted(set(texts) - vectors.keys(), key=lambda text: (len(text), text)):
            vectors.update(zip(missing, self._encode(missing), strict=True))
        for text in files.keys() & missing:
            np.save(files[text], vectors[text])
        return np.stack([vectors[text] for text in texts], axis=1)

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        from transformers import AutoModel, AutoTokenizer  # slow, and often not needed

        tokenizer = AutoTokenizer.from_pretrained(self.name, revision=self.commit)
        model = AutoModel.from_pretrained(self.name, revision=self.commit)
        sums = []
        for first in counted(range(0, len(texts), _BATCH), "Batches encoded"):
            some = list(texts[first : first + _BATCH])
            batch = tokenizer(
                some, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
            )
            with torch.inference_mode():
                layers = model(**batch, output_hidden_states=True).hidden_states
            states = torch.stack(layers[self.first_layer :], dim=1)
            sums.append((states * batch["attention_mask"][:, None, :, None]).sum(dim=2))
        return normalize(torch.cat(sums), dim=-1).numpy()

    def _cache_file(self, cache: Path, text: str) -> Path:
        return cache / f"{hashlib.sha256(f'{self} {text}'.encode()).hexdigest()}.npy"


TRANSFORMERS = {
    "minilm": Transformer(MINILM.name, MINILM.commit, 6),
    "mpnet": Transformer(
        "sentence-transformers/all-mpnet-base-v2", "e8c3b32edf5434bc2275fc9bab85f82640a19130", 6
    ),
}
