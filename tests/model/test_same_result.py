"""An answer's probabilities depend on the answer and its evidence, and on nothing else."""

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from benchmarks.speed.plain_network import PlainNetwork
from model.cases import Case, Context
from model.fusion import network_signals
from model.judge import Judge
from model.runtime import TOLERANCE, Runtime

NEEDS_AVX2 = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs AVX2")
ODD_ONES = [
    Case(Context("Does it fit?"), "Yes", "A category never seen", 3.5),
    Case(Context("And " * 90, ("word " * 90, "x")), "It holds a lot of things. " * 60),
    Case(Context("\x01", ("\x01",)), "\x01"),
]


def chances(judgements):
    return np.array(
        [[*j.probabilities.values(), *j.grounding_probabilities.values()] for j in judgements]
    )


@pytest.fixture(scope="module")
def cases(everyday):
    return [example.case for example in everyday[::15]] + ODD_ONES


def test_alone_or_in_a_batch(judge, cases):
    alone = [judge.judge([case])[0] for case in cases]
    together = judge.judge(cases[::-1])[::-1]
    np.testing.assert_allclose(chances(alone), chances(together), atol=TOLERANCE["fp32"], rtol=0)


@pytest.mark.parametrize(
    ("device", "precision"), [("cpu", "fp32"), ("cpu", "bf16"), ("cuda", "fp32"), ("cuda", "bf16")]
)
@torch.no_grad()
def test_tuned_path_or_plain_forward_pass(shipped, cases, device, precision):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    runtime = Runtime(device, precision)
    runtime.autocast = precision == "bf16"  # So that a CPU checks the GPU's rounding too.
    inference = Judge(shipped, "fast", runtime).inference
    tuned = inference.observe(cases, inference.encode_each(cases)).signals
    outputs = PlainNetwork(shipped.network(), shipped.vectors)(cases)
    plain = network_signals(
        outputs.veracity, outputs.log_relevance, outputs.stances, tuned.consulted
    )
    plain.veracity[:, 1], plain.evasion[:] = tuned.veracity[:, 1], tuned.evasion
    fusion = shipped.fusion("fast")
    for head in (fusion.veracity, fusion.grounding):
        ours, theirs = head(tuned).softmax(-1), head(plain).softmax(-1)
        torch.testing.assert_close(ours, theirs, atol=TOLERANCE[precision], rtol=0)


@pytest.mark.parametrize("precision", ["bf16", pytest.param("int8", marks=NEEDS_AVX2)])
def test_cross_encoder_in_fewer_bits_or_fp32(shipped, accurate, cases, precision):
    reduced = chances(Judge(shipped, "accurate", Runtime("cpu", precision)).judge(cases[:5]))
    full = chances(accurate.judge(cases[:5]))
    assert 0 < np.abs(reduced - full).max() < TOLERANCE[precision]


@NEEDS_AVX2
def test_int8_rounds_an_answer_alike_alone_or_in_a_batch(shipped, cases):
    judge = Judge(shipped, "accurate", Runtime("cpu", "int8"))
    alone = chances([judge.judge([case])[0] for case in cases])
    moved = np.abs(alone - chances(judge.judge(cases))).max(1)
    assert np.median(moved) < TOLERANCE["fp32"]
    assert moved.max() < TOLERANCE["int8"]


def test_metadata_thread_and_letter_case_leave_grounding_alone(judge, cases):
    shouted = [
        Case(
            Context(c.context.question.upper(), tuple(map(str.upper, c.context.evidence))),
            c.answer.upper(),
            "Video Games",
            40,
            ("No.", "It does not."),
        )
        for c in cases[:6]
    ]
    before, after = chances(judge.judge(cases[:6])), chances(judge.judge(shouted))
    np.testing.assert_allclose(before[:, 5:], after[:, 5:], atol=TOLERANCE["fp32"], rtol=0)
    assert np.abs(before[:, :5] - after[:, :5]).max() > 0.005


def test_curly_quotes_read_like_straight_ones(judge):
    case = Case(Context("Is it loud?", ("You can't hear it.",)), "It's quiet, I don't hear it")
    curly = replace(case, answer=case.answer.replace("'", "\u2019"))
    np.testing.assert_allclose(*chances(judge.judge([case, curly])), atol=TOLERANCE["fp32"])


def test_out_of_memory_shrinks_the_batches_and_changes_nothing(shipped, fast, everyday):
    judge = Judge(shipped, "fast", Runtime("cpu", "fp32"))

    def run_out(_, arguments):  # No CPU can be made to raise a GPU's error.
        if len(arguments[1].ids) > 20:
            raise torch.OutOfMemoryError

    judge.inference.runner.network.register_forward_pre_hook(run_out)
    cases = [example.case for example in everyday]
    found, expected = chances(judge.judge(cases)), chances(fast.judge(cases))
    np.testing.assert_allclose(found, expected, atol=TOLERANCE["fp32"], rtol=0)
    assert judge.inference.runtime.batch_tokens < fast.inference.runtime.batch_tokens
