import pytest

from model.text.claims import Claim, claims, split_polarity


@pytest.mark.parametrize("answer", ["Yes.", "yep!", "It sure does", "Yes, it is.", "Absolutely"])
def test_a_bare_yes_asserts_the_question_as_a_statement(answer):
    assert claims("Is it waterproof?", answer) == [Claim("it is waterproof.", 1)]


@pytest.mark.parametrize(
    "answer", ["No", "nope.", "No it isn\u2019t", "Unfortunately not.", "It is not", "Sorry, no"]
)
def test_a_bare_no_denies_the_same_statement(answer):
    assert claims("Is it waterproof?", answer) == [Claim("it is waterproof.", -1)]


def test_a_no_with_a_reason_makes_two_claims():
    assert claims("Hi! I camp a lot. Does it fold?", "No, it's rigid") == [
        Claim("it fold.", -1),
        Claim("does it fold? no, it's rigid", 0),
    ]


@pytest.mark.parametrize(
    "answer", ["No idea", "No tools needed", "Yes and no", "Not sure", "Nothing", "It is not heavy"]
)
def test_look_alikes_are_neither_yes_nor_no(answer):
    assert split_polarity(answer)[0] == 0


def test_an_open_question_has_no_statement_to_deny():
    assert [claim.polarity for claim in claims("How loud is it?", "No, not very.")] == [0]
