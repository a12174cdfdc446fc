import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from model.triage.cues import (
    ANSWER_CUES,
    IGNORANT,
    answer_cues,
    expected_answer_type,
    mark_disclaimers,
)
from model.triage.text import normalise, query


def test_normalising_spells_out_short_forms_and_drops_links():
    text = "I\N{RIGHT SINGLE QUOTATION MARK}m sure it DOESNT fit 3.5mm, see https://a.example/b pls"
    assert " ".join(normalise(text)) == "i am sure it does not fit 3.5 mm , see please"


def test_the_query_leaves_out_the_story():
    assert query("My son is nine. Is the lid steel? Thanks!") == "is the lid steel?"


@pytest.mark.parametrize(
    ("answer", "ignorant"),
    [
        ("idk", True),
        ("I really don't know.", True),
        ("Not 100% sure", True),
        ("Sorry, I couldn't tell you", True),
        ("I know it fits", False),
        ("It is no ideal gift", False),
        ("The knot sure holds", False),
    ],
)
def test_pleas_of_ignorance_are_marked(answer, ignorant):
    assert (IGNORANT in mark_disclaimers(answer)) is ignorant


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How long is the cord?", "number"),
        ("How do I pair it?", "description"),
        ("Hi, does it fold?", "yes_no"),
        ("Where is it made?", "place"),
        ("dimensions", "other"),
    ],
)
def test_expected_answer_type(question, expected):
    assert expected_answer_type(question) == expected


def test_cues_see_hedges_and_not_letter_case():
    answer = "Yes, I think it probably fits :P"
    assert answer_cues(answer) == answer_cues(answer.upper())
    assert answer_cues(answer) != answer_cues("Yes, I found it really fits :P")


@given(st.text())
@example("sorry ! " * 100_000)
def test_any_text_gives_the_stated_number_of_small_cues(answer):
    cues = answer_cues(answer)
    assert len(cues) == ANSWER_CUES
    assert all(0 <= cue <= 2 for cue in cues)
