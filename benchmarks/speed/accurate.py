"""The `accurate` profile beside a stock cross-encoder."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np
import torch

from benchmarks.examples import examples_of
from benchmarks.speed.timing import (
    CORES,
    QUICKEST,
    Run,
    Timing,
    print_heading,
    print_row,
    time_model,
)
from benchmarks.speed.workload import Workload
from model.cases import GROUNDINGS, UNSUPPORTED, Case, Precision
from model.checkpoint import Checkpoint
from model.examples import Example
from model.judge import Judge
from model.pretrained import DEBERTA_NLI
from model.reader.deberta import ENTAILMENT_CONTRADICTION_NEUTRAL
from model.runtime import Runtime
from worker.settings.scoring import BATCH_ROWS

# It sorts the pairs of one call by length, so it is given many at once.
PEER_ROWS_A_CALL = 512
PEER_BATCH_SIZES = (8, 16, 32)


def ours(precision: Precision, _upcoming: Sequence[Case]) -> Run:
    judge = Judge(Checkpoint.load(), "accurate", Runtime("cpu", precision))
    return lambda cases: [judgement.grounding for judgement in judge.judge(cases)]


def cross_encoder(batch_size: int, _upcoming: Sequence[Case]) -> Run:
    # The DeBERTa of transformers is decorated with `torch.jit.script`, which torch has dropped.
    vars(torch.jit).setdefault("script", lambda function: function)
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(DEBERTA_NLI.name, revision=DEBERTA_NLI.commit, device="cpu")

    def run(cases: Sequence[Case]) -> list[str]:
        pairs = [(s, f"{c.context.question} {c.answer}") for c in cases for s in c.context.evidence]
        read = model.predict(pairs, batch_size=batch_size, apply_softmax=True)
        rows = iter(read[:, ENTAILMENT_CONTRADICTION_NEUTRAL])
        return [_surest(np.array(list(islice(rows, len(c.context.evidence))))) for c in cases]

    return run


def _surest(chances: np.ndarray) -> str:
    """What the least neutral sentence says."""
    return GROUNDINGS[int(chances[chances[:, UNSUPPORTED].argmin()].argmax())]


def measure(workload: Workload) -> None:
    data = workload.data
    grounded = examples_of(data / "grounded/dev.jsonl.gz")
    tuning = [example.case for example in examples_of(data / "grounded/train.jsonl.gz")[::200]]
    cases, real = [example.case for example in grounded], workload.cases(workload.threads[::16])

    def peer(size: int, some: list[Case]) -> tuple[Timing, list[str]]:
        return time_model(partial(cross_encoder, size), some, PEER_ROWS_A_CALL)

    def tuned(precision: Precision, some: list[Case]) -> tuple[Timing, list[str]]:
        contender, rows = partial(ours, precision), BATCH_ROWS["accurate"]
        return time_model(contender, some, rows, processes=CORES, threads=1)

    size = max(PEER_BATCH_SIZES, key=lambda size: peer(size, tuning)[0].rate)
    theirs, found = peer(size, cases)
    print_heading(f"accurate, beside CrossEncoder on every sentence in batches of {size}")
    print(f"the peer's mean slice accuracy is {_mean_slice_accuracy(grounded, found):.3f}")
    precisions: list[Precision] = ["fp32", QUICKEST]
    for precision in dict.fromkeys(precisions):
        timing, found = tuned(precision, cases)
        print_row(f"model only, grounded/dev, {precision}", timing, theirs)
        print(f"  mean slice accuracy {_mean_slice_accuracy(grounded, found):.3f}")
        print(f"  on real answers {tuned(precision, real)[0].rate:.0f} a second", flush=True)


def _mean_slice_accuracy(examples: Sequence[Example], found: Sequence[str]) -> float:
    slices = np.array([example.targets.slice for example in examples])
    right = np.array([example.targets.grounding for example in examples]) == found
    return float(np.mean([right[slices == name].mean() for name in set(slices)]))
