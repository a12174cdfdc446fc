import numpy as np
import pytest
from msgspec.structs import replace

from model.cases import LABELS, VERACITY_OF_LABEL, Case, Context
from model.policy import Findings, Thresholds, choose_labels, decide, follow_evidence

KETTLE = ("The body is brushed steel.", "Holds 7 cups.", "It does not have an automatic shut-off.")


def ask(judge, question, answer, evidence=KETTLE, **more):
    return judge.judge([Case(Context(question, evidence), answer, **more)])[0]


def test_yes_and_no_get_opposite_results_from_one_sentence(accurate):
    yes, no = (ask(accurate, "Does it shut off automatically?", word) for word in ("Yes.", "Nope"))
    assert (yes.grounding, no.grounding) == ("contradicted", "supported")
    assert (yes.action != "allow", no.action) == (True, "allow")
    assert [(j.citations[0].position, j.citations[0].stance) for j in (yes, no)] == [
        (2, "contradicted"),
        (2, "supported"),
    ]


def test_a_wrong_number_is_contradicted_and_pointed_at(judge):
    answer = "Mine holds 12 cups of water."
    found = ask(judge, "How many cups does it hold?", answer)
    assert found.grounding == "contradicted"
    heaviest = max(found.answer_spans, key=lambda span: span.weight)
    assert "12" in answer[heaviest.start : heaviest.end]
    assert found.question_spans


def test_no_evidence_is_unsupported_and_allowed(judge):
    found = ask(judge, "How many cups does it hold?", "Mine holds 12 cups of water.", ())
    assert (found.grounding, found.action, found.citations) == ("unsupported", "allow", [])
    assert found.reasons == ["no_evidence"]


def test_a_non_answer_goes_to_review_and_is_never_contradicted(judge):
    found = ask(judge, "How many cups does it hold?", "I don't know, it was a gift for my 2 sons.")
    assert (found.answer_kind, found.grounding) == ("non_answer", "unsupported")
    assert (found.action, found.reasons[0]) == ("review", "non_answer")


def test_accurate_needs_the_question_to_tell_whether_a_remark_answers_it(accurate):
    answer = "My son loves it, and it arrived quickly."
    beside = ask(accurate, "What voltage does the charger need?", answer)
    apt = ask(accurate, "Do children love it, and does it arrive quickly?", answer)
    assert (beside.answer_kind, apt.answer_kind) == ("non_answer", "claim")


def test_lack_of_support_is_not_held_against_an_opinion(judge):
    question = "Would you recommend this as a good gift?"
    found = ask(judge, question, "Yes, my mother loves hers and uses it every morning.")
    assert (found.action, found.reasons) == ("allow", ["unsupported", "opinion"])
    # Shoppers vote down talk of gifts, which can send an answer to review and no further.
    assert ask(judge, question, "I think it is a lovely gift.").action != "flag"


def test_a_thread_that_says_otherwise_is_a_reason(judge):
    thread = ("No, it has a cord.", "Nope.", "No it is not.")
    found = ask(judge, "Is it cordless?", "Yes.", (), thread=thread)
    assert found.action == "review"
    assert "disagrees_with_thread" in found.reasons


@pytest.mark.parametrize(
    "answer",
    ["No, la tetera tiene capacidad para 12 tazas.", "いいえ、12カップ入ります", "Нет, 12 чашек"],
)
def test_another_language_is_never_flagged(judge, answer):
    found = ask(judge, "Does it hold 7 cups?", answer)
    assert (found.action, found.grounding) == ("review", "unsupported")
    assert "not_english" in found.reasons


def test_long_text_is_scored_and_the_verdict_says_it_was_cut(fast):
    assert "text_cut" in ask(fast, "What is it made of?", "It is steel. " * 3500).reasons
    assert "text_cut" not in ask(fast, "What is it made of?", "It is steel. " * 20).reasons


def test_removing_the_top_sentence_moves_grounding_more_than_removing_another(judge, everyday):
    cases = [example.case for example in everyday[::8]]
    judgements = judge.judge(cases)

    def shifts(rank):
        fewer = []
        for case, found in zip(cases, judgements, strict=True):
            evidence = list(case.context.evidence)
            del evidence[found.citations[rank].position]
            fewer.append(replace(case, context=Context(case.context.question, tuple(evidence))))
        before, after = (
            np.array([list(j.grounding_probabilities.values()) for j in each])
            for each in (judgements, judge.judge(fewer))
        )
        return np.abs(before - after).sum(1)

    top, second = shifts(0), shifts(1)
    assert top.mean() > 3 * second.mean()
    assert (top > second).mean() >= 0.8


def test_label_and_evidence_never_disagree():
    random = np.random.default_rng(0)
    grounding = random.dirichlet([0.5] * 3, 5000)
    veracity = follow_evidence(random.dirichlet([0.3] * 5, 5000), grounding)
    np.testing.assert_allclose(veracity.sum(1), 1)
    supported, contradicted = (grounding.argmax(1) == stance for stance in (0, 1))
    for labels in (choose_labels(veracity, grounding, (1, 1.5, 2)), veracity.argmax(1)):
        assert LABELS.index("TRUE") not in labels[contradicted]
        assert LABELS.index("FALSE") not in labels[supported]
        assert set(np.take(VERACITY_OF_LABEL, labels)) == {0, 1, 2}


@pytest.mark.parametrize(
    ("changes", "action"),
    [
        ({}, "allow"),
        ({"verdict": "FALSE"}, "review"),
        ({"contradiction": 0.35}, "review"),
        ({"grounding": "contradicted", "contradiction": 0.6}, "review"),
        ({"grounding": "contradicted", "contradiction": 0.95}, "flag"),
        ({"grounding": "contradicted", "contradiction": 0.95, "english": False}, "review"),
    ],
)
def test_only_a_sure_contradiction_flags(changes, action):
    plain = Findings("TRUE", "unsupported", 0.1, True, False, False, True, False, False)
    assert decide(plain._replace(**changes), Thresholds(flag=0.9, review=0.3))[0] == action
