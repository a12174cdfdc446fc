"""More rows from the evidence that people judged and the answers they wrote from it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from random import Random

from model.cases import Grounding
from model.text.claims import claims, split_polarity
from recipe.falsify import is_negative, negated, number_in_words, swapped
from recipe.rows import Row, grounded_row

_HEARSAY = re.compile(r"(?:there is )?an? (?:customer|user) (?:says|said|saying)(?: that)? ")
_YES_NO_QUESTION = re.compile(r"(?:is|are|does|do|can|will|would)\b(?!.*\b(?:or|anyone|tell)\b)")
_SAYING_YES = (
    *("yes, no problems at all", "yep, mine does", "yes! we love it", "it did for me"),
    *("yes and my kids love it", "mine does", "i can confirm that it does", "ours did, yes"),
    *("i believe so", "as far as i can tell, yes", "that is right", "you bet"),
)
_SAYING_NO = (
    *("no, and i wish i had known", "nope, mine doesn't", "no, but we love it anyway"),
    *("not for me", "mine does not", "i don't think so", "sadly that is not the case"),
    *("ours didn't", "not that i have seen", "i'm afraid it doesn't", "no way", "not mine"),
)


def with_decisive(rows: list[Row], sources: list[Row]) -> Iterator[Row]:
    """The rows, each pointing at the sentence that people found relevant."""
    relevant = {(s["question_id"], s["text"]) for s in sources if s["relevance"]}
    for row in rows:
        found = [i for i, t in enumerate(row["evidence"]) if (row["question_id"], t) in relevant]
        yield row | ({"decisive": found[0]} if found else {})


def variations(rows: list[Row], sources: list[Row], random: Random) -> Iterator[Row]:
    irrelevant: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if row["grounding"] == "unsupported":
            irrelevant[row["question_id"]] += row["evidence"]
    for source in sources:
        if source["relevance"] != 2:
            continue
        others = irrelevant[source["question_id"]]
        for answer, grounding in _answers(source, random):
            yield grounded_row(source, answer, grounding, source["text"], others, random)
            # Edited wording must not give the label away.
            if others and random.random() < 0.2:
                yield grounded_row(source, answer, "unsupported", None, others, random)


def _answers(source: Row, random: Random) -> Iterator[tuple[str, Grounding]]:
    sentence, question = source["text"], source["question"]
    polarity, statement = split_polarity(source["answer"])
    statement = _HEARSAY.sub("", statement)
    opposite = negated(statement, random)
    negative = is_negative(statement)

    # Most true answers are positive. Unless the negative ones are all used, "not" means false.
    if opposite and (negative or random.random() < (0.7 if polarity else 0.2)):
        flipped = {1: "no, ", -1: "yes, ", 0: ""}[polarity] if random.random() < 0.6 else ""
        yield flipped + opposite, "contradicted"
    if negative or (polarity and random.random() < 0.2):
        yield statement, "supported"
    if changed := swapped(statement, sentence, random):
        yield changed, "contradicted"
    if random.random() < 0.3 and (spelled := number_in_words(statement, sentence, random)):
        yield spelled[0], "supported"
        yield spelled[1], "contradicted"

    if not polarity and opposite and _YES_NO_QUESTION.match(question):
        asked = set(re.findall(r"\w{4,}", claims(question, "yes")[0].text))
        if 2 * len(asked & set(re.findall(r"\w{4,}", statement))) >= len(asked) > 0:
            polarity = -1 if negative else 1
    if polarity:
        right, wrong = (_SAYING_YES, _SAYING_NO)[::polarity]
        if polarity < 0 or random.random() < 0.3:
            yield ("yes", "no")[polarity < 0], "supported"
            yield ("no", "yes")[polarity < 0], "contradicted"
        if random.random() < (0.6 if polarity < 0 else 0.25):
            yield random.choice(right), "supported"
            yield random.choice(wrong), "contradicted"
