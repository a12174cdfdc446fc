"""The transformer that gives the benchmark its stronger sentence embeddings."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import normalize

from model.pretrained import MINILM
from worker.progress import counted

_BATCH = 16
_MAX_TOKENS = 128


def minilm(texts: Sequence[str], cache: Path | None) -> np.ndarray:
    """A unit vector a text. Those that `cache` holds are read, and the others are added to it."""
    files = {text: _cache_file(cache, text) for text in texts} if cache else {}
    vectors = {text: np.load(file) for text, file in files.items() if file.exists()}
    if missing := sorted(set(texts) - vectors.keys(), key=lambda text: (len(text), text)):
        vectors.update(zip(missing, _encode(missing), strict=True))
    for text in files.keys() & missing:
        np.save(files[text], vectors[text])
    return np.stack([vectors[text] for text in texts])


def _encode(texts: Sequence[str]) -> np.ndarray:
    from transformers import AutoModel, AutoTokenizer  # slow, and often not needed

    tokenizer = AutoTokenizer.from_pretrained(MINILM.name, revision=MINILM.commit)
    model = AutoModel.from_pretrained(MINILM.name, revision=MINILM.commit)
    sums = []
    for first in counted(range(0, len(texts), _BATCH), "Batches encoded"):
        some = list(texts[first : first + _BATCH])
        batch = tokenizer(
            some, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
        )
        with torch.inference_mode():
            states = model(**batch).last_hidden_state
        sums.append((states * batch["attention_mask"][..., None]).sum(dim=1))
    return normalize(torch.cat(sums)).numpy()


def _cache_file(cache: Path, text: str) -> Path:
    return cache / f"{hashlib.sha256(f'{MINILM.name} {text}'.encode()).hexdigest()}.npy"
