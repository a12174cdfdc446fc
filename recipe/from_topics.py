"""Rows built from `topics.toml`: terse answers, units, limits and numbers in words."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from recipe.falsify import NUMBER_WORDS
from recipe.rows import Row, grounded_row

_ROWS_PER_TOPIC = {"amounts": 70, "choices": 80, "features": 44}
_GIVING_A_VALUE = (
    "{v}|{v}.|it's {v}|mine is {v}|i believe {v}|the box says {v}|{v}, hope that helps!"
    "|pretty sure it is {v}|just checked and it's {v}|{v}. very happy with it"
)
_ASIDES = "||||. hope this helps|. great buy|, we've had it a year|. i love mine|!"

Topic = dict[str, Any]


class Exchange(NamedTuple):
    question: str
    answer: str
    sentence: str
    agrees: bool


class TopicWriter:
    def __init__(self, random: Random) -> None:
        self._random = random

    def rows(self) -> Iterator[Row]:
        topics = tomllib.loads(Path(__file__).with_name("topics.toml").read_text())
        writers = {"amounts": self._amount, "choices": self._choice, "features": self._feature}
        exchanges = [
            (f"{kind}-{index}", writers[kind](topic))
            for kind, count in _ROWS_PER_TOPIC.items()
            for index, topic in enumerate(topics[kind])
            for _ in range(count)
        ]
        for name, (question, answer, sentence, agrees) in exchanges:
            # A topic stands in for the product, so that whole topics are held back.
            about = {"product_id": name, "question": question}
            others = [e.sentence for other, e in self._random.sample(exchanges, 6) if other != name]
            if self._random.random() < 0.2:
                yield grounded_row(about, answer, "unsupported", None, others, self._random)
            elif agrees:
                yield grounded_row(about, answer, "supported", sentence, others, self._random)
            else:
                yield grounded_row(about, answer, "contradicted", sentence, others, self._random)

    def _pick(self, alternatives: str, **values: object) -> str:
        return self._random.choice(alternatives.split("|")).format(**values)

    def _chance(self, probability: float = 0.5) -> bool:
        return self._random.random() < probability

    def _word(self, yes: bool) -> str:
        return self._pick("yes|yep|yeah" if yes else "no|nope|unfortunately no")

    def _amount(self, topic: Topic) -> Exchange:
        def spell(number: int, units: str = topic["units"]) -> str:
            in_words = number < len(NUMBER_WORDS) and self._chance(0.3)
            return f"{NUMBER_WORDS[number] if in_words else number} {self._pick(units)}".strip()

        low, high = topic["range"]
        true, false, aside = self._random.sample(range(low, high + 1, 5 if high > 99 else 1), 3)
        sentence = self._pick(topic["facts"], v=spell(true), n=aside)
        if "enough" in topic and self._chance(0.35):
            yes = self._chance()
            question = self._pick(topic["enough"], v=spell(false))
            return Exchange(question, self._word(yes), sentence, yes == (false < true))
        agrees = self._chance()
        value = spell(true if agrees else false)
        if not agrees and "wrong_unit" in topic and self._chance(0.2):
            value = spell(true, topic["wrong_unit"])
        answer = self._pick(_GIVING_A_VALUE, v=self._pick("|||about |around ") + value)
        return Exchange(self._pick(topic["ask"]), answer, sentence, agrees)

    def _choice(self, topic: Topic) -> Exchange:
        true, false = (v.split("/") for v in self._random.sample(topic["values"].split("|"), 2))
        sentence = self._pick(topic["facts"], v=true[0])
        agrees = self._chance()
        said = self._random.choice(true if agrees else false)
        if self._chance():
            answer = self._pick(_GIVING_A_VALUE, v=said)
            return Exchange(self._pick(topic["ask"]), answer, sentence, agrees)
        yes = self._chance()
        asked = said if yes else self._random.choice(false if agrees else true)
        answer = self._word(yes) + self._pick("|, it's {v}|, {v}", v=said)
        return Exchange(self._pick(topic["check"], v=asked), answer, sentence, agrees)

    def _feature(self, topic: Topic) -> Exchange:
        true, yes = self._chance(), self._chance()
        statement = self._pick(topic["yes" if yes else "no"]) + self._pick(_ASIDES)
        answer = self._pick("{s}|{s}|{w}, {s}|{w}", s=statement, w=self._word(yes))
        sentence = self._pick(topic["pro" if true else "con"])
        return Exchange(self._pick(topic["ask"]), answer, sentence, true == yes)
