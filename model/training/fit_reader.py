"""Tunes the cross-encoder's adapters: one to read evidence, one to tell non-answers."""

import math
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn.functional import cross_entropy

from model.batching import by_token_budget, padded
from model.cases import CONTRADICTED, GROUNDINGS, SUPPORTED, UNSUPPORTED
from model.examples import Example
from model.progress import console, with_bar
from model.reader.kinds import OUTPUT_OF_KIND, SURELY_A_CLAIM, kind_pair
from model.reader.reader import Pair, Reader
from model.text.claims import claims
from model.text.vectors import WordVectors
from model.training.snapshot import Snapshot, set_rate
from model.triage.classifier import Triage

STEP_TOKENS = 800
SECOND_PASS_SHARE = 0.6
# Long pairs cost the most and teach the least for it.
LONGEST_PAIR = 110
STEPS_BETWEEN_SAVES = 100
KIND_PASSES = 2

_REVERSED = {SUPPORTED: CONTRADICTED, CONTRADICTED: SUPPORTED, UNSUPPORTED: UNSUPPORTED}


def fit_reader(
    reader: Reader, examples: Sequence[Example], *, rate: float, seed: int, folder: Path
) -> None:
    """One pass over all pairs, then a gentler one over some, with other irrelevant sentences."""
    pairs = _labelled_pairs(examples, distractor=0)
    path = folder / "reader-1.safetensors"
    _tune(reader, pairs, rate=rate, seed=seed, snapshot_path=path, longest=LONGEST_PAIR)
    pairs = _labelled_pairs(examples, distractor=1)
    pairs = random.Random(seed).sample(pairs, int(len(pairs) * SECOND_PASS_SHARE))
    path = folder / "reader-2.safetensors"
    _tune(reader, pairs, rate=rate / 2, seed=seed + 1, snapshot_path=path, longest=LONGEST_PAIR)


def fit_kind_reader(
    reader: Reader,
    examples: Sequence[Example],
    triage: Triage,
    *,
    rate: float,
    seed: int,
    folder: Path,
) -> None:
    """Learns from every non-answer, and from the claims that `triage` would leave to it."""
    cases = [example.case for example in examples]
    wording = triage.read([c.context.question for c in cases], [c.answer for c in cases])
    pairs = [
        (kind_pair(example.case), OUTPUT_OF_KIND[kind])
        for example, odds in zip(examples, wording.evasion, strict=True)
        if (kind := example.targets.answer_kind) and (kind != "claim" or odds > SURELY_A_CLAIM)
    ]
    path = folder / "kind-reader.safetensors"
    _tune(reader, pairs, rate=rate, seed=seed, snapshot_path=path, passes=KIND_PASSES)


def _labelled_pairs(examples: Sequence[Example], distractor: int) -> list[tuple[Pair, int]]:
    """An unsupported answer gets the sentence of rank `distractor` by similarity."""
    vectors = WordVectors.load()
    labels: dict[Pair, int] = {}
    decided_yes_or_no: dict[Pair, int] = {}
    for example in examples:
        context, answer = example.case.context, example.case.answer
        if example.targets.grounding is None or not context.evidence:
            continue
        grounding = GROUNDINGS.index(example.targets.grounding)
        position = example.targets.decisive
        if position is None:
            embedded = vectors.embed([f"{context.question} {answer}", *context.evidence])
            ranked = (-embedded[1:] @ embedded[0]).argsort(kind="stable").tolist()
            position = ranked[distractor % len(ranked) if grounding == UNSUPPORTED else 0]
        made = claims(context.question, answer)
        # A contradicted answer may have its yes or no right and a detail wrong.
        for claim in made[-1:] if grounding == CONTRADICTED else made:
            pair = Pair(context.evidence[position], claim.text)
            labels[pair] = _REVERSED[grounding] if claim.polarity < 0 else grounding
            if claim.polarity and grounding != UNSUPPORTED:
                decided_yes_or_no[pair] = labels[pair]
    # Telling yes from no is the hardest part and has the fewest rows, so those are seen twice.
    return [*labels.items(), *decided_yes_or_no.items()]


def _tune(
    reader: Reader,
    pairs: Sequence[tuple[Pair, int]],
    *,
    rate: float,
    seed: int,
    snapshot_path: Path,
    passes: int = 1,
    longest: float = math.inf,
) -> None:
    shuffler = random.Random(seed)
    pairs = shuffler.sample(pairs, len(pairs))
    tokens = reader.tokenize([pair for pair, _ in pairs])
    labels = torch.tensor([label for _, label in pairs])
    groups = by_token_budget([len(ids) for ids in tokens], STEP_TOKENS // 2)
    kept = [group for group in groups if len(tokens[group[-1]]) <= longest]
    halves = [group for _ in range(passes) for group in shuffler.sample(kept, len(kept))]
    # Two lengths to a step, since pairs of one length tend to be of one kind.
    steps = [halves[start : start + 2] for start in range(0, len(halves), 2)]
    pairs_per_step = sum(map(len, halves)) / max(len(steps), 1)

    network, device = reader.network, reader.network.words.device
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98))
    snapshot = Snapshot(snapshot_path, network, optimizer)
    first = int(snapshot.restore().get("steps", 0))
    losses: list[float] = []
    for step in with_bar(range(first, len(steps)), "Tuning the cross-encoder"):
        set_rate(optimizer, rate, step / len(steps))
        for group in steps[step]:
            logits = network(padded([tokens[row] for row in group]).to(device))
            each = cross_entropy(
                logits, labels[group].to(device), reduction="none", label_smoothing=0.03
            )
            (each.sum() / pairs_per_step).backward()
            losses += each.tolist()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if (step + 1) % STEPS_BETWEEN_SAVES == 0 or step + 1 == len(steps):
            snapshot.save({"steps": torch.tensor(step + 1)})
            loss = sum(losses) / len(losses)
            console.print(f"cross-encoder step {step + 1} of {len(steps)}: loss {loss:.3f}")
            losses.clear()
