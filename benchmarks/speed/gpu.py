"""Checks the GPU path against the CPU and times it, with no data and no download.

python -m benchmarks.speed.gpu
python -m benchmarks.speed.gpu --device cpu --rows 64

Weights and words are seeded noise of the real shapes: only agreement and speed mean anything.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import TypeVar

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import Tensor

from benchmarks.speed.plain_network import PlainNetwork
from model.cases import ANSWER_TOKENS, QUESTION_TOKENS, SENTENCE_TOKENS, Case, Context
from model.errors import ModelError
from model.network.amif import Amif, Outputs, grounding_logits
from model.network.config import NetworkConfig
from model.network.runner import Results, Runner
from model.reader import deberta
from model.reader.reader import Pair, Reader
from model.reader.readings import SENTENCES_READ
from model.runtime import TOLERANCE, Runtime
from model.text.vectors import WordVectors

T = TypeVar("T")

WORDS = 30_000
CHECKED_ROWS = 16
BATCH_SIZES = (32, 256, 2048, 16_384)


def tokenizer() -> Tokenizer:
    numbered = Tokenizer(models.WordLevel({str(n): n for n in range(WORDS)}, unk_token="1"))
    numbered.pre_tokenizer = pre_tokenizers.Whitespace()
    return numbered


def network() -> tuple[Amif, WordVectors]:
    torch.manual_seed(0)
    vectors = WordVectors(tokenizer(), torch.randn(WORDS, deberta.WIDTH))
    amif = Amif(NetworkConfig(), vectors.table).eval()
    amif.encoder.fit_match_axes()
    return amif, vectors


class NoiseWeights(dict[str, Tensor]):
    def __missing__(self, name: str) -> Tensor:
        width, module = deberta.WIDTH, name.rpartition(".")[0]
        if module.endswith("LayerNorm"):
            return torch.full((width,), float(name.endswith("weight")))
        shapes = {
            "word_embeddings": (WORDS, width),
            "rel_embeddings": (deberta.MAX_TOKENS, width),
            "intermediate.dense": (4 * width, width),
            "attention.output.dense": (width, width),
            "output.dense": (width, 4 * width),
            "classifier": (3, width),
        }
        shape = next((s for end, s in shapes.items() if module.endswith(end)), (width, width))
        return torch.randn(shape if name.endswith("weight") else shape[:1]).div_(shape[1] ** 0.5)


def reader(runtime: Runtime) -> Callable[[Sequence[Pair]], Tensor]:
    torch.manual_seed(0)
    made = Reader(deberta.Deberta(NoiseWeights()), tokenizer())
    made.network.prepare_to_serve(runtime)
    return partial(made.read, runtime=runtime)


def noise_cases(count: int) -> list[Case]:
    random = Random(0)

    def text(median: int, most: int) -> str:
        length = min(most, 1 + int(median * random.lognormvariate(0, 0.6)))
        return " ".join(str(2 + int((WORDS - 3) ** random.random())) for _ in range(length))

    def context() -> Context:
        evidence = tuple(text(22, SENTENCE_TOKENS) for _ in range(5))
        return Context(text(13, QUESTION_TOKENS), evidence)

    return [Case(context(), text(24, ANSWER_TOKENS)) for _ in range(count)]


def pairs(cases: Sequence[Case], sentences: int) -> list[Pair]:
    return [
        Pair(sentence, f"{case.context.question} {case.answer}")
        for case in cases
        for sentence in case.context.evidence[:sentences]
    ]


def chances(found: Outputs | Results) -> Tensor:
    heads = (found.veracity, grounding_logits(found.stances))
    return torch.cat([head.softmax(-1) for head in heads], -1).cpu()


def best_rate(run: Callable[[Sequence[Case]], Tensor], cases: Sequence[Case]) -> float:
    """At its best batch size. Every result is on the CPU, so the GPU has finished by then."""

    def rate(size: int) -> float:
        run(cases[:size])
        started = time.perf_counter()
        for first in range(0, len(cases), size):
            run(cases[first : first + size])
        return len(cases) / (time.perf_counter() - started)

    return max(rate(size) for size in BATCH_SIZES if size <= max(len(cases), BATCH_SIZES[0]))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--rows", type=int, default=16_384)
    options = parser.parse_args(arguments)
    try:
        runtime, exact = Runtime(options.device), Runtime(options.device, "fp32")
    except ModelError as error:
        sys.exit(f"error: {error}")
    cases = noise_cases(options.rows)
    runner, plain = Runner(*network(), runtime), PlainNetwork(*network(), options.device)
    read, read_exactly = reader(runtime), reader(exact)

    def fast(some: Sequence[Case]) -> Tensor:
        return chances(runner.run(some, runner.encode([case.context for case in some])))

    def accurate(some: Sequence[Case]) -> Tensor:
        fast(some)
        return read(pairs(some, SENTENCES_READ))

    few = cases[:CHECKED_ROWS]
    on_cpu = reader(Runtime("cpu", "fp32"))(pairs(few, SENTENCES_READ))
    gaps = {
        "network": (fast(few) - chances(PlainNetwork(*network())(few))).abs().max().item(),
        "cross-encoder": (accurate(few).softmax(-1) - on_cpu.softmax(-1)).abs().max().item(),
    }
    print(f"{runtime.device}, {runtime.precision}")
    for name, gap in gaps.items():
        print(f"{name}: probabilities are within {gap:.6f} of fp32 on the CPU")
    if not all(gap <= TOLERANCE[runtime.precision] for gap in gaps.values()):
        sys.exit(f"FAILED: the tolerance is {TOLERANCE[runtime.precision]}")

    ours, theirs = best_rate(fast, cases), best_rate(lambda some: chances(plain(some)), cases)
    print(f"fast: {ours:,.0f} answers/s, {ours / theirs:.1f} times the plain network")
    cases = cases[: max(1, len(cases) // 8)]
    ours, theirs = best_rate(accurate, cases), best_rate(lambda c: read_exactly(pairs(c, 5)), cases)
    print(f"accurate: {ours:,.0f} answers/s, {ours / theirs:.1f} times fp32 on all five sentences")


if __name__ == "__main__":
    main()
