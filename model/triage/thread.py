"""How far an answer agrees with the earlier answers to its question."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import filterfalse, pairwise
from math import fsum, isclose, log1p, sqrt
from typing import NamedTuple

from model.triage.text import AUXILIARIES, normalise, polarity, word_set

_PUNCTUATION = word_set(". , ; ! ?")
_FUNCTION_WORDS = (
    AUXILIARIES
    | _PUNCTUATION
    | word_set(
        "a an the i you it they we my your this that and or but so if of to in on for with as at be"
    )
)
_UNITS = {
    spelling: spellings.split()[0]
    for spellings in (
        "inch inches",
        "foot feet ft",
        "cm centimeters",
        "mm millimeters",
        "pound pounds lb lbs",
        "ounce ounces oz",
        "gb gig gigs",
        "volt volts",
        "watt watts",
        "hour hours hrs",
        "minute minutes",
        "port ports",
        "player players",
        "piece pieces",
        "card cards",
        "battery batteries aa aaa",
        "controller controllers",
    )
    for spelling in spellings.split()
}
_NUMBER_WORDS = {"two": "2", "three": "3", "four": "4", "five": "5", "six": "6", "eight": "8"}
# Two people who measure one thing seldom get the same figure.
_NUMBER_TOLERANCE = 0.2


class ThreadFeatures(NamedTuple):
    """Each is 0 for an empty thread. Counts of answers saturate at three, which is 1.0."""

    size: float = 0.0
    best_overlap: float = 0.0
    mean_overlap: float = 0.0
    same_polarity: float = 0.0
    opposite_polarity: float = 0.0
    same_number: float = 0.0
    other_number: float = 0.0


THREAD_FEATURES = len(ThreadFeatures._fields)


class _Statement(NamedTuple):
    wording: str
    content: frozenset[str]
    polarity: int
    quantities: dict[str, list[float]]


def thread_features(answer: str, thread: Sequence[str]) -> tuple[float, ...]:
    """The values of `ThreadFeatures`. Texts that differ only in case or punctuation count once."""
    others = list({other.wording: other for other in map(_statement, thread)}.values())
    others = [other for other in others if other.wording]
    if not others:
        return tuple(ThreadFeatures())
    own = _statement(answer)
    overlaps = [_overlap(own.content, other.content) for other in others]
    polarities = [own.polarity * other.polarity for other in others]
    same_number, other_number = _number_votes(own, others) if own.quantities else (0, 0)
    return tuple(
        ThreadFeatures(
            size=min(log1p(len(others)) / 2, 1.5),
            best_overlap=max(overlaps),
            mean_overlap=fsum(overlaps) / len(overlaps),
            same_polarity=_saturate(polarities.count(1)),
            opposite_polarity=_saturate(polarities.count(-1)),
            same_number=_saturate(same_number),
            other_number=_saturate(other_number),
        )
    )


def disagrees_with_thread(features: Sequence[float]) -> bool:
    """Whether two or more distinct answers agree against this one and none sides with it."""
    found = ThreadFeatures(*features)
    against = max(found.opposite_polarity, found.other_number)
    return against > _saturate(1.5) and not (found.same_polarity or found.same_number)


def shared_words(first: str, second: str) -> int:
    return len(_statement(first).content & _statement(second).content)


@lru_cache(maxsize=4096)  # an answer comes back in the thread of every later one
def _statement(text: str) -> _Statement:
    tokens = normalise(text)
    words = frozenset(tokens)
    quantities: dict[str, list[float]] = {}
    if not words.isdisjoint(_UNITS):
        for before, word in pairwise(tokens):
            number = _NUMBER_WORDS.get(before, before)
            if word in _UNITS and number.replace(".", "", 1).isdecimal():
                quantities.setdefault(_UNITS[word], []).append(float(number))
    return _Statement(
        wording=" ".join(filterfalse(_PUNCTUATION.__contains__, tokens)),
        content=words - _FUNCTION_WORDS,
        polarity=polarity(text),
        quantities=quantities,
    )


def _overlap(first: frozenset[str], second: frozenset[str]) -> float:
    shared = len(first & second)
    return shared / sqrt(len(first) * len(second)) if shared else 0.0


def _number_votes(own: _Statement, others: Sequence[_Statement]) -> tuple[int, int]:
    """How many answers share a quantity with this one, and the most that share a rival one."""
    agreeing = 0
    rivals: Counter[tuple[float, str]] = Counter()
    for other in others:
        comparable = {
            (theirs, unit): any(isclose(theirs, n, rel_tol=_NUMBER_TOLERANCE) for n in own_numbers)
            for unit, own_numbers in own.quantities.items()
            for theirs in other.quantities.get(unit, ())
        }
        if any(comparable.values()):
            agreeing += 1
        else:
            rivals.update(comparable.keys())
    return agreeing, max(rivals.values(), default=0)


def _saturate(count: float) -> float:
    return min(count, 3) / 3
