import numpy as np
import pytest
from msgspec.structs import replace
from sklearn import metrics

from model.cases import Case, Context
from model.evaluation import measures
from model.evaluation.comparison import compare
from model.evaluation.report import write_report
from model.evaluation.results import Result, judge_all, summarise, with_intervals
from model.examples import Example, Targets


def test_weighted_measures_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth, found = random.integers(3, size=(2, 400))
    chance, weights = random.random(400).round(1), random.integers(3, size=400)
    assert measures.macro_f1(measures.confusion(truth, found, 3, weights)) == pytest.approx(
        metrics.f1_score(truth, found, average="macro", sample_weight=weights)
    )
    assert measures.average_precision(truth == 2, chance, weights) == pytest.approx(
        metrics.average_precision_score(truth == 2, chance, sample_weight=weights)
    )


def test_calibration_error_is_the_gap_between_stated_and_observed():
    chances = np.array([[0.9, 0.1]] * 10 + [[0.4, 0.6]] * 10)
    truth = np.array([0] * 7 + [1] * 3 + [1] * 6 + [0] * 4)
    assert measures.calibration_error(truth, chances, np.ones(20)) == pytest.approx(0.1)


def test_intervals_are_wider_when_rows_share_a_product(everyday):
    right = np.arange(400) < 200

    def width(rows_per_product):
        examples = [replace(everyday[0], product_id=str(n // rows_per_product)) for n in range(400)]
        section = with_intervals(examples, {"share": lambda w: measures.share(right, w)})
        return section.figures["share"].high - section.figures["share"].low

    assert width(1) == pytest.approx(0.1, abs=0.015)
    assert width(40) > 4 * width(1)


def test_slices_count_alike_whatever_their_size(fast, everyday):
    results = []
    for number, (example, judgement) in enumerate(judge_all(fast, everyday[:40])):
        name, found = ("small", "unsupported") if number < 4 else ("large", "supported")
        example = replace(example, targets=Targets(grounding="supported", slice=name))
        results.append(Result(example, replace(judgement, grounding=found)))
    figures = summarise(results)["grounding"].figures
    assert (figures["accuracy"].value, figures["mean_slice_accuracy"].value) == (0.9, 0.5)


def test_users_text_stays_text_in_the_report(fast, tmp_path):
    markup = "<script>alert(1)</script><img src=x>"
    case = Case(Context(f"Is it red? {markup}", (f"It is red. {markup}",)), f"Yes {markup}")
    results = judge_all(
        fast,
        [
            Example(markup, markup, case, Targets(label=label, grounding=grounding, slice=markup))
            for label, grounding in (("TRUE", "supported"), ("FALSE", "contradicted"))
        ],
    )
    flagged = [Result(e, replace(j, action="flag", verdict="FALSE")) for e, j in results]
    comparison = compare(results, flagged, "other")
    assert len(comparison.changes) == 2
    write_report(tmp_path / "page.html", fast, results, summarise(results), comparison)
    page = (tmp_path / "page.html").read_text()
    assert page.count("&lt;script&gt;alert(1)") >= 8
    assert "<script" not in page
    assert "<img" not in page
