"""Sentence encoders, from the served word vectors up to an instruction-tuned transformer."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize

from benchmarks.semeval.features import Row, asked, post, reply
from model.pretrained import MINILM
from worker.progress import counted

_FLAN = "google/flan-t5-base"
_BATCH = 16


def minilm(texts: Sequence[str], cache: Path | None) -> np.ndarray:
    def states(model: Any, batch: Any) -> torch.Tensor:
        return normalize(_sum_tokens(model(**batch).last_hidden_state, batch))

    return _encode(MINILM.name, 128, states, texts, cache)


def flan(prompts: Sequence[str], cache: Path | None) -> np.ndarray:
    """Two late encoder layers, and the decoder's state as it is about to answer the prompt."""

    def states(model: Any, batch: Any) -> torch.Tensor:
        start = torch.zeros(len(batch["input_ids"]), 1, dtype=torch.long)
        output = model(**batch, decoder_input_ids=start, output_hidden_states=True, use_cache=False)
        lengths = batch["attention_mask"].sum(dim=1, keepdim=True)
        # T5's token states differ hugely in length.
        tokens = [normalize(output.encoder_hidden_states[layer], dim=-1) for layer in (10, 12)]
        means = [_sum_tokens(layer, batch) / lengths for layer in tokens]
        return torch.cat([*means, output.last_hidden_state[:, 0]], dim=1)

    return _encode(_FLAN, 200, states, prompts, cache)


def question_prompt(row: Row) -> str:
    instruction = "Is this post asking for facts, asking for advice, or just chatting?"
    return f"{instruction}\n{_first_words(post(row), 90)}"


def answer_prompt(row: Row) -> str:
    return (
        f"Question: {_first_words(asked(row), 25)}\nReply: {_first_words(reply(row), 60)}\n"
        "Does the reply answer the question with facts?"
    )


def _first_words(text: str, count: int) -> str:
    return " ".join(islice(text.split(), count))


def _sum_tokens(states: torch.Tensor, batch: Any) -> torch.Tensor:
    mask: torch.Tensor = batch["attention_mask"]
    return (states * mask[..., None]).sum(dim=1)


def _encode(
    name: str,
    max_tokens: int,
    states: Callable[[Any, Any], torch.Tensor],
    texts: Sequence[str],
    cache: Path | None,
) -> np.ndarray:
    files = {text: cache_file(cache, name, text) for text in texts} if cache else {}
    vectors = {text: np.load(file) for text, file in files.items() if file.exists()}
    if missing := sorted(set(texts) - vectors.keys(), key=lambda text: (len(text), text)):
        from transformers import AutoModel, AutoTokenizer  # slow, and often not needed

        tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
        for first in counted(range(0, len(missing), _BATCH), f"{name}, batches"):
            some = missing[first : first + _BATCH]
            batch = tokenizer(
                some, padding=True, truncation=True, max_length=max_tokens, return_tensors="pt"
            )
            with torch.inference_mode():
                vectors.update(zip(some, states(model, batch).numpy(), strict=True))
            for text in files.keys() & some:
                np.save(files[text], vectors[text])
    return np.stack([vectors[text] for text in texts])


def cache_file(cache: Path, name: str, text: str) -> Path:
    return cache / f"{hashlib.sha256(f'{name} {text}'.encode()).hexdigest()}.npy"
