"""Trains both heads of the AMIF network together, and stops when held-back loss stops falling."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, nll_loss, pad

from model.batching import by_shape
from model.cases import GROUNDINGS, LABELS
from model.checkpoint import prefixed, section
from model.examples import Example
from model.network.amif import Amif, grounding_logits
from model.network.inputs import (
    AnswerFeatures,
    ContextTokens,
    answer_features,
    answer_inputs,
    context_inputs,
    context_tokens,
    on_device,
)
from model.progress import console, with_bar
from model.text.vectors import WordVectors
from model.training.snapshot import Snapshot, set_rate

BATCH_TOKENS = 8192
USUAL_BATCH_ROWS = 64
POOL_ROWS = 8192
WEIGHT_DECAY = 0.15
PATIENCE = 2
# Votes are noisy: at full weight that head has learned them by heart before grounding is learned.
VERACITY_WEIGHT = 0.5
_NO_TARGET = -100


class Row(NamedTuple):
    context: ContextTokens
    answer: AnswerFeatures
    label: int
    grounding: int
    decisive: int


def fit_network(
    network: Amif,
    vectors: WordVectors,
    learned: Sequence[Example],
    held_back: Sequence[Example],
    *,
    epochs: int,
    rate: float,
    seed: int,
    snapshot_path: Path,
) -> None:
    """Leaves the network with the weights of its best epoch."""
    rows = _rows(network, vectors, learned)
    checks = _batches(_rows(network, vectors, held_back), random.Random(seed))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    snapshot = Snapshot(snapshot_path, network, optimizer)
    saved = snapshot.restore()
    history: list[float] = saved["history"].tolist() if saved else []
    best = section(saved, "best")

    while len(history) < epochs and not _stalled(history):
        epoch = len(history)
        # Seeded by epoch, so that a resumed run ends where an unbroken one would.
        torch.manual_seed(seed + epoch)
        batches = _batches(rows, random.Random(seed + epoch))
        network.train()
        for step, batch in enumerate(with_bar(batches, f"Epoch {epoch + 1} of {epochs}")):
            set_rate(optimizer, rate, (epoch + step / len(batches)) / epochs)
            veracity, grounding, explanation = _losses(network, batch)
            ((VERACITY_WEIGHT * veracity + grounding + explanation) / USUAL_BATCH_ROWS).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

        veracity_loss, grounding_loss = _held_back_losses(network, checks)
        console.print(
            f"epoch {epoch + 1}: held-back loss {veracity_loss:.3f} on veracity, "
            f"{grounding_loss:.3f} on grounding"
        )
        history.append(veracity_loss + grounding_loss)
        if history[-1] == min(history):
            best = {name: value.clone() for name, value in network.state_dict().items()}
        snapshot.save(
            {"history": torch.tensor(history, dtype=torch.float64)} | prefixed("best", best)
        )
    if best:
        network.load_state_dict(best)


def _stalled(history: list[float]) -> bool:
    return len(history) > PATIENCE and min(history[-PATIENCE:]) > min(history)


def _rows(network: Amif, vectors: WordVectors, examples: Sequence[Example]) -> list[Row]:
    cases = [example.case for example in examples]
    contexts = context_tokens(vectors, [case.context for case in cases])
    lengths = (len(context.question.ids) for context in contexts)
    answers = answer_features(vectors, network.metadata, cases, lengths)
    rows = []
    for context, answer, example in zip(contexts, answers, examples, strict=True):
        targets = example.targets
        label = LABELS.index(targets.veracity_label) if targets.veracity_label else _NO_TARGET
        grounding = decisive = _NO_TARGET
        if targets.grounding and context.sentences and network.config.coherence:
            grounding = GROUNDINGS.index(targets.grounding)
            if targets.decisive is not None and targets.grounding != "unsupported":
                decisive = targets.decisive
        if (label, grounding) != (_NO_TARGET, _NO_TARGET):
            rows.append(Row(context, answer, label, grounding, decisive))
    return rows


def _batches(rows: Sequence[Row], shuffler: random.Random) -> list[list[Row]]:
    """By length within random pools: that saves most padding and still varies the batches."""
    rows = shuffler.sample(rows, len(rows))
    batches = []
    for start in range(0, len(rows), POOL_ROWS):
        pool = rows[start : start + POOL_ROWS]
        shapes = [(*row.context.shape, len(row.answer.tokens.ids)) for row in pool]
        batches += [[pool[i] for i in group] for group in by_shape(shapes, BATCH_TOKENS)]
    return shuffler.sample(batches, len(batches))


def _losses(network: Amif, batch: Sequence[Row]) -> tuple[Tensor, Tensor, Tensor]:
    device = network.trade_off.device
    contexts = network.encode(on_device(context_inputs([row.context for row in batch]), device))
    outputs = network(contexts, on_device(answer_inputs([row.answer for row in batch]), device))
    label, grounding, decisive = torch.tensor([row[2:] for row in batch], device=device).T

    # Where the deciding sentence is known, it should rank first and carry the result alone.
    known = decisive != _NO_TARGET
    its_stance = pad(outputs.stances[known, decisive[known]], (0, 1))
    ranked = nll_loss(outputs.log_relevance, decisive, reduction="sum")
    carried = cross_entropy(its_stance, grounding[known], reduction="sum")
    return (
        cross_entropy(outputs.veracity, label, reduction="sum"),
        cross_entropy(grounding_logits(outputs.stances), grounding, reduction="sum"),
        ranked / 2 + carried / 4,
    )


@torch.no_grad()
def _held_back_losses(network: Amif, batches: Sequence[Sequence[Row]]) -> tuple[float, float]:
    network.eval()
    losses = torch.tensor([_losses(network, batch) for batch in batches])
    veracity, grounding, _ = losses.sum(0).tolist()
    rows = [row for batch in batches for row in batch]
    return (
        veracity / max(1, sum(row.label != _NO_TARGET for row in rows)),
        grounding / max(1, sum(row.grounding != _NO_TARGET for row in rows)),
    )
