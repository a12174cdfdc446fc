"""How often the sentence picker finds what people judged to answer the question.

    python -m benchmarks.picking DATA [--fit]

DATA/grounded holds train-source and dev-source. A product's judged sentences, those of all its
questions, are pooled as its catalogue. Only pools larger than the five places are counted.
"""

import argparse
import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from model.text.vectors import WordVectors
from retrieval.passages import Passages
from retrieval.picking import MOST_SENTENCES, WEIGHTS, Pool
from retrieval.records import Document


@dataclass
class Case:
    pool: Pool
    features: NDArray[np.float64]
    relevant: set[str]
    irrelevant: NDArray[np.bool_]

    @property
    def answering(self) -> NDArray[np.bool_]:
        return np.array([self.pool.documents[n].doc_id in self.relevant for n in self.pool.owners])


def read_cases(path: Path, passages: Passages) -> Iterator[Case]:
    catalogs: defaultdict[str, dict[str, Document]] = defaultdict(dict)
    judged: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    with gzip.open(path) as lines:
        for row in map(json.loads, lines):
            # The data set appends an earlier answer's question to it; a catalogue does not.
            text, product = row["text"].partition(" Question: ")[0], row["product_id"]
            catalogs[product][text] = Document(text, product, row["kind"], text)
            judged[product, row["question"]][text] = row["relevance"]
    for (product, question), relevance in judged.items():
        relevant = {text for text, grade in relevance.items() if grade == 2}
        pool = Pool(catalogs[product].values(), passages.prepare(catalogs[product]))
        if relevant and len(pool.texts) > MOST_SENTENCES:
            irrelevant = [not relevance.get(pool.documents[n].doc_id) for n in pool.owners]
            features = pool.features(question, passages.vectors([question])[0])
            yield Case(pool, features, relevant, np.array(irrelevant))


def fit(cases: list[Case]) -> NDArray[np.float64]:
    """Logistic regression on the differences between answering and irrelevant sentences."""
    differences, shares = [], []
    for case in cases:
        good, bad = case.features.T[case.answering], case.features.T[case.irrelevant]
        if count := len(good) * len(bad):
            differences.append((good[:, None] - bad).reshape(count, -1))
            shares += [1 / count] * count
    pairs = np.concatenate(differences)
    model = LogisticRegression(C=10, fit_intercept=False)
    model.fit(np.concatenate([pairs, -pairs]), np.repeat([1, 0], len(pairs)), shares * 2)
    return np.asarray(model.coef_[0], np.float64)


def report(name: str, cases: list[Case], weights: NDArray[np.float64] | None) -> None:
    chance, results = np.random.default_rng(0), []
    for case in cases:
        # Shuffled first, so that ties favour no kind of document.
        order = chance.permutation(len(case.pool.texts))
        if weights is not None:
            order = order[np.argsort(-(weights @ case.features)[order], kind="stable")]
        picked = [sentence.doc_id for sentence in case.pool.pick(order.tolist(), None)]
        found = len(case.relevant.intersection(picked))
        recall = found / min(len(case.relevant), MOST_SENTENCES)
        results.append((picked[0] in case.relevant, found > 0, recall))
    first, some, recall = np.mean(results, axis=0)
    print(f"{name:<14} first answers {first:.3f}  one of five {some:.3f}  recall {recall:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true", help="refit the weights on train-source")
    arguments = parser.parse_args()
    folder, passages = arguments.data / "grounded", Passages(WordVectors.load().embed)
    weights = np.array(list(WEIGHTS.values()))
    if arguments.fit:
        weights = fit(list(read_cases(folder / "train-source.jsonl.gz", passages))).round(2)
        print(dict(zip(WEIGHTS, weights.tolist(), strict=True)))
    cases = list(read_cases(folder / "dev-source.jsonl.gz", passages))
    print(f"{len(cases)} questions, {np.mean([len(c.pool.texts) for c in cases]):.1f} sentences")
    report("random", cases, None)
    for feature in ("shared_terms", "similarity"):
        report(feature, cases, np.array([float(name == feature) for name in WEIGHTS]))
    report("the picker", cases, weights)


if __name__ == "__main__":
    main()
