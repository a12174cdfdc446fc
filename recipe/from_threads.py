"""Rows in shoppers' own words, made by setting real answers against each other.

What follows a shopper's "yes" or "no" is evidence for that yes or no, and so for or against the
other answers to the same question.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from random import Random

from model.cases import Grounding
from model.text.claims import claims, split_polarity
from recipe.rows import Row, grounded_row

_LONGEST_QUESTION, _LONGEST_ANSWER = 110, 170
_UNRELATED_ROWS = 1800


def thread_rows(answers: list[Row], reviews: list[Row], random: Random) -> Iterator[Row]:
    short = [
        row
        for row in answers
        if len(row["question"]) <= _LONGEST_QUESTION and len(row["answer"]) <= _LONGEST_ANSWER
    ]
    remarks: dict[str, list[str]] = defaultdict(list)
    for review in reviews:
        sentences = [text.strip() for text in review["text"].split(". ")]
        remarks[review["product_id"]] += [text for text in sentences if 20 < len(text) < 140]
    anyones = [text for texts in remarks.values() for text in texts]

    def others(row: Row) -> list[str]:
        own = remarks.get(row["product_id"], [])
        return own if len(own) >= 4 else random.sample(anyones, 4)

    threads: dict[str, list[tuple[Row, int, str]]] = defaultdict(list)
    for row in short:
        polarity, rest = split_polarity(row["answer"])
        one_question = row["question"].rstrip("? ").count("?") == 0
        if one_question and len(rest) > 20 and len(claims(row["question"], row["answer"])) == 2:
            threads[row["question_id"]].append((row, polarity, rest))

    for thread in threads.values():
        for row, polarity, rest in thread:
            if random.random() < (0.9 if polarity < 0 else 0.25):
                word = random.choice(["Yes", "No"])
                agrees = (word == "Yes") == (polarity > 0)
                yield grounded_row(
                    row, word, "supported" if agrees else "contradicted", rest, others(row), random
                )
        pairs = list(permutations(thread, 2))
        for (row, polarity, rest), (_, other, sentence) in random.sample(pairs, min(len(pairs), 3)):
            if polarity != other or random.random() < (0.6 if polarity < 0 else 0.2):
                answer = row["answer"] if random.random() < 0.4 else rest
                grounding: Grounding = "supported" if polarity == other else "contradicted"
                yield grounded_row(row, answer, grounding, sentence, others(row), random)

    # Most sentences that retrieval finds are about the product and beside the point.
    for row in random.sample(short, _UNRELATED_ROWS):
        yield grounded_row(row, row["answer"], "unsupported", None, others(row), random)
