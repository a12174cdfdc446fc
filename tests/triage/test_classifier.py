import subprocess
import sys
from zlib import crc32

import numpy as np
import pytest
from safetensors.numpy import load, save

from model.errors import ModelError
from model.triage.classifier import Triage
from model.triage.features import ANSWER_FAMILIES, QUESTION_FAMILIES, sentence_roles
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


@pytest.fixture(scope="module")
def triage():
    answers, kinds = rows(ANSWERS, THINGS)
    weights = fit_questions(*rows(QUESTIONS, THINGS), embed, list(QUESTION_FAMILIES))
    weights |= fit_answers(asked(answers), answers, kinds, embed, list(ANSWER_FAMILIES))
    return Triage(load(save(weights)), embed)


def test_kinds_carry_over_to_an_unseen_product(triage):
    questions, question_kinds = rows(QUESTIONS, ["stroller"])
    answers, answer_kinds = rows(ANSWERS, ["stroller"])
    assert triage.question_kinds(questions) == question_kinds
    assert triage.answer_kinds(asked(answers), answers) == answer_kinds


def test_a_text_scores_exactly_the_same_alone_and_in_a_batch(triage):
    texts = [*rows(QUESTIONS | ANSWERS, ["stroller"])[0], "", "?!", "👍", "long " * 50_000]
    questions = np.vstack([triage.question_scores([text]) for text in texts])
    answers = np.vstack([triage.answer_scores([text], [text]) for text in texts])
    assert np.isfinite(questions).all() and np.isfinite(answers).all()
    assert np.array_equal(triage.question_scores(texts), questions)
    assert np.array_equal(triage.answer_scores(texts, texts), answers)


def test_letter_case_changes_nothing(triage):
    texts = rows(QUESTIONS, ["stroller"])[0]
    shouted = [text.upper() for text in texts]
    assert np.array_equal(triage.question_scores(texts), triage.question_scores(shouted))


def test_an_empty_batch_gives_no_kinds(triage):
    assert triage.question_kinds([]) == []
    assert triage.answer_kinds([], []) == []


def test_weights_are_small_float32_arrays(triage):
    assert {weights.dtype for weights in triage.weights.values()} == {np.dtype(np.float32)}
    assert sum(weights.nbytes for weights in triage.weights.values()) < 1_000_000


@pytest.mark.parametrize("absent", ["factual", "opinion", "social"])
def test_a_kind_that_no_row_has_is_never_given(absent):
    templates = {text: kind for text, kind in QUESTIONS.items() if kind != absent}
    triage = Triage(fit_questions(*rows(templates, THINGS), embed), embed)
    questions, kinds = rows(templates, ["stroller"])
    assert triage.question_kinds(questions) == kinds
    assert absent not in triage.question_kinds(rows(QUESTIONS, THINGS)[0])


@pytest.mark.parametrize(
    ("kinds", "message"),
    [(["factual", "Opinion"], "not 'Opinion'"), (["factual", "factual"], "at least two")],
)
def test_unusable_labels_are_refused_with_the_cause(kinds, message):
    with pytest.raises(ModelError, match=message):
        fit_questions(["Is it red?", "Is it nice?"], kinds, embed)


def test_each_sentence_gets_a_role():
    answer = "No idea, sorry. Is it new? Mine is 3.5 cm wide. Not sure, but it fits!"
    assert [role for role, _ in sentence_roles(answer)] == [
        "disclaims",
        "asks",
        "states",
        "qualifies",
    ]


def test_serving_does_not_import_scikit_learn():
    check = "import sys, model.triage.classifier; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
