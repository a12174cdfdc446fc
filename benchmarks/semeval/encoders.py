"""The transformers that give the benchmark its stronger sentence embeddings."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from model.batching import by_token_budget
from model.errors import ModelError
from model.pretrained import MINILM
from model.runtime import Runtime
from worker.progress import counted

_BATCH_TOKENS = 1200
_MAX_TOKENS = 256


class Transformer(NamedTuple):
    name: str
    commit: str
    pool: Callable[[Any, Any], Tensor]
    """From the model and a batch of tokens to a vector for each text."""

    def embed(self, texts: Sequence[str], cache: Path | None) -> np.ndarray:
        """Texts that `cache` holds are read, and others are added to it."""
        files = {text: self._cache_file(cache, text) for text in texts} if cache else {}
        vectors = {text: np.load(file) for text, file in files.items() if file.exists()}
        if missing := sorted(set(texts) - vectors.keys()):
            vectors |= self._encode(missing)
        for text in files.keys() & missing:
            np.save(files[text], vectors[text])
        return np.stack([vectors[text] for text in texts])

    def _encode(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        from transformers import AutoModel, AutoTokenizer  # slow, and often not needed

        runtime = Runtime()
        try:
            tokenizer: Any = AutoTokenizer.from_pretrained(self.name, revision=self.commit)
            model = AutoModel.from_pretrained(self.name, revision=self.commit, dtype=runtime.dtype)
        except OSError as error:
            raise ModelError(
                f"could not load {self.name} from huggingface.co ({error}). "
                "Choose a smaller one with --encoder."
            ) from error
        tokenize = partial(tokenizer, truncation=True, max_length=_MAX_TOKENS)
        model.to(runtime.device)
        groups = list(by_token_budget(list(map(len, tokenize(texts).input_ids)), _BATCH_TOKENS))
        vectors: dict[str, np.ndarray] = {}
        for group in counted(groups, "Batches encoded"):
            some = [texts[index] for index in group]
            batch = tokenize(some, padding=True, return_tensors="pt").to(runtime.device)
            with torch.inference_mode():
                pooled = self.pool(model, batch).float().cpu().numpy()
            vectors.update(zip(some, pooled, strict=True))
        return vectors

    def _cache_file(self, cache: Path, text: str) -> Path:
        key = f"{self.commit} {self.pool.__name__} {text}"
        return cache / f"{hashlib.sha256(key.encode()).hexdigest()}.npy"


def _mean_state(model: Any, batch: Any) -> Tensor:
    states = model(**batch).last_hidden_state.float() * batch.attention_mask[..., None]
    return torch.nn.functional.normalize(states.sum(dim=1))


def _states_before_replying(model: Any, batch: Any) -> Tensor:
    """The top third of the decoder at its first token, which holds more than the reply would."""
    start = torch.zeros_like(batch.input_ids[:, :1])
    found = model(**batch, decoder_input_ids=start, output_hidden_states=True, use_cache=False)
    layers = found.decoder_hidden_states
    return torch.cat(layers[len(layers) * 2 // 3 :], dim=-1)[:, 0]


SENTENCE_ENCODER = Transformer(MINILM.name, MINILM.commit, _mean_state)
PROMPTED_ENCODER = Transformer(
    "google/flan-t5-large", "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a", _states_before_replying
)
