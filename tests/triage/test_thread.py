import math

import pytest

from model.triage.thread import (
    THREAD_FEATURES,
    ThreadFeatures,
    disagrees_with_thread,
    thread_features,
)


def test_an_empty_thread_gives_zeros():
    assert thread_features("Yes, it is 6 feet long.", []) == (0.0,) * THREAD_FEATURES
    assert thread_features("Yes.", ["", " ?! "]) == (0.0,) * THREAD_FEATURES


def test_copies_of_one_text_count_once():
    copies = ["No, it is wired.", "no it is wired", "NO, IT IS WIRED!!!"] * 20
    assert thread_features("Yes.", copies) == thread_features("Yes.", copies[:1])
    assert not disagrees_with_thread(thread_features("Yes.", copies))


def test_the_order_of_the_thread_does_not_matter():
    thread = ["No, it is wired.", "Yes, with a cable of 6 feet.", "The cable is 3 feet."]
    answer = "Yes, the cable is 6 feet"
    assert thread_features(answer, thread) == thread_features(answer, thread[::-1])


def test_overlap_rises_with_shared_words():
    near = ThreadFeatures(*thread_features("The lid is steel", ["It has a steel lid", "Blue"]))
    far = ThreadFeatures(*thread_features("The lid is steel", ["It is in the box", "Blue"]))
    assert near.best_overlap == 1
    assert near.mean_overlap == 0.5
    assert far.best_overlap == 0


@pytest.mark.parametrize(
    ("answer", "thread", "disagrees"),
    [
        ("Yes it does.", ["No.", "Nope, wired only."], True),
        ("No.", ["Yes!", "Yep, mine does."], True),
        ("Yes it does.", ["No."], False),
        ("Yes it does.", ["No.", "Nope, wired only.", "Yes, with the dongle."], False),
        ("Yes it does.", ["No idea.", "No problems so far."], False),
        ("It takes four AA batteries.", ["2 batteries", "Two AA, not included."], True),
        ("About 10 feet.", ["9.5 feet", "It is 9.5 ft long"], False),
        ("About 10 inches.", ["4 inches wide", "25 inches tall"], False),
        ("About 10 inches.", ["25 cm", "It is 25 cm"], False),
    ],
)
def test_disagreement_needs_two_answers_that_agree_against_it(answer, thread, disagrees):
    assert disagrees_with_thread(thread_features(answer, thread)) is disagrees


def test_features_stay_small_for_huge_numbers_and_threads():
    features = thread_features("9" * 500 + " inches", [f"No, {n} inches" for n in range(500)])
    assert all(math.isfinite(value) and 0 <= value <= 1.5 for value in features)
