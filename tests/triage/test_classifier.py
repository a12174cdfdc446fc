import subprocess
import sys
from zlib import crc32

import numpy as np
import pytest
from safetensors.numpy import load, save
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from model.checkpoint import Checkpoint
from model.errors import ModelError
from model.triage.classifier import Triage
from model.triage.features import ANSWER_FAMILIES, QUESTION_FAMILIES, Batch, sentence_roles
from model.triage.fitting import fit_answers, fit_questions

THINGS = ["kettle", "lamp", "tent", "drill", "blender", "desk"]
QUESTIONS = {
    "How wide is the {}?": "factual",
    "Does the {} come with a cable?": "factual",
    "Is the {} worth the money?": "opinion",
    "Would you recommend this {}?": "opinion",
    "Hello everyone, happy {} day lol": "social",
}
ANSWERS = {
    "Yes, the {} has one.": "claim",
    "Not sure, but my {} came with one.": "claim",
    "The {} is 12 inches wide.": "claim",
    "I don't know, the {} was a gift.": "non_answer",
    "Can you wash the {}?": "non_answer",
}


def embed(texts):
    return np.stack([np.random.default_rng(crc32(t.encode())).normal(0, 0.02, 50) for t in texts])


def rows(templates, things):
    texts = [template.format(thing) for thing in things for template in templates]
    return texts, list(templates.values()) * len(things)


def asked(answers):
    return ["Is a cable included?"] * len(answers)


UNTRAINED = Triage({}, embed)


@pytest.fixture(scope="module")
def triage():
    answers, kinds = rows(ANSWERS, THINGS)
    weights = fit_questions(UNTRAINED, *rows(QUESTIONS, THINGS), list(QUESTION_FAMILIES))
    weights |= fit_answers(UNTRAINED, asked(answers), answers, kinds, list(ANSWER_FAMILIES))
    return Triage(load(save(weights)), embed)


def test_kinds_carry_over_to_an_unseen_product(triage):
    questions, question_kinds = rows(QUESTIONS, ["stroller"])
    answers, answer_kinds = rows(ANSWERS, ["stroller"])
    assert triage.question_kinds(questions) == question_kinds
    assert triage.read(asked(answers), answers).kinds == answer_kinds


def test_a_text_scores_exactly_the_same_alone_and_in_a_batch(triage):
    texts = [*rows(QUESTIONS | ANSWERS, ["stroller"])[0], "", "?!", "👍", "long " * 50_000]
    questions = np.vstack([triage.question_scores([text]) for text in texts])
    answers = np.hstack([triage.read([text], [text]).evasion for text in texts])
    assert np.isfinite(questions).all() and np.isfinite(answers).all()
    assert np.array_equal(triage.question_scores(texts), questions)
    assert np.array_equal(triage.read(texts, texts).evasion, answers)


def test_letter_case_changes_nothing(triage):
    texts = rows(QUESTIONS, ["stroller"])[0]
    shouted = [text.upper() for text in texts]
    assert np.array_equal(triage.question_scores(texts), triage.question_scores(shouted))


def test_an_empty_batch_gives_no_kinds(triage):
    assert triage.question_kinds([]) == []
    assert triage.read([], []).kinds == []


def test_weights_are_small_float32_arrays(triage):
    assert {weights.dtype for weights in triage.weights.values()} == {np.dtype(np.float32)}
    assert sum(weights.nbytes for weights in triage.weights.values()) < 1_000_000


@pytest.mark.parametrize("absent", ["factual", "opinion", "social"])
def test_a_kind_that_no_row_has_is_never_given(absent):
    templates = {text: kind for text, kind in QUESTIONS.items() if kind != absent}
    triage = Triage(fit_questions(UNTRAINED, *rows(templates, THINGS)), embed)
    questions, kinds = rows(templates, ["stroller"])
    assert triage.question_kinds(questions) == kinds
    assert absent not in triage.question_kinds(rows(QUESTIONS, THINGS)[0])


def test_a_few_rows_correct_the_shipped_classifier_and_do_not_replace_it():
    shipped = Checkpoint.load().triage()
    taught = {"See our {} leaflet, page nine.": "non_answer", "The {} has one.": "claim"}
    answers, kinds = rows(taught, THINGS)
    tuned = Triage(fit_answers(shipped, asked(answers), answers, kinds), shipped.embed)
    new = ["See our stroller leaflet, page nine.", "No idea, sorry.", "It is a metre long."]
    assert shipped.read(asked(new), new).kinds == ["claim", "non_answer", "claim"]
    assert tuned.read(asked(new), new).kinds == ["non_answer", "non_answer", "claim"]


def test_the_fit_agrees_with_scikit_learn():
    questions, kinds = rows(QUESTIONS, THINGS)
    ours = Triage(fit_questions(UNTRAINED, questions, kinds, ["embedding"]), embed)
    features = np.c_[QUESTION_FAMILIES["embedding"](Batch(embed, questions)), np.ones(len(kinds))]
    rare = {"opinion": 4, "social": 4}
    theirs = LogisticRegression(C=1 / 0.33, class_weight=rare, fit_intercept=False, tol=1e-8)
    expected = theirs.fit(features, kinds).predict_proba(features)
    np.testing.assert_allclose(softmax(ours.question_scores(questions), 1), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("kinds", "message"),
    [(["factual", "Opinion"], "not 'Opinion'"), (["factual", "factual"], "at least two")],
)
def test_unusable_labels_are_refused_with_the_cause(kinds, message):
    with pytest.raises(ModelError, match=message):
        fit_questions(UNTRAINED, ["Is it red?", "Is it nice?"], kinds)


def test_each_sentence_gets_a_role():
    answer = "No idea, sorry. Is it new? Mine is 3.5 cm wide. Not sure, but it fits!"
    assert [role for role, _ in sentence_roles(answer)] == [
        "disclaims",
        "asks",
        "states",
        "qualifies",
    ]


def test_serving_does_not_import_the_solver():
    check = "import sys, model.triage.classifier; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
