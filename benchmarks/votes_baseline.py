"""Logistic regression on TF-IDF and metadata: python -m benchmarks.votes_baseline DATA"""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.examples import examples_of
from model.cases import LABELS, VERACITY_OF_LABEL
from model.checkpoint import Checkpoint
from model.evaluation import measures
from model.evaluation.results import with_intervals
from model.examples import Example


def truth_of(examples: Sequence[Example]) -> np.ndarray:
    return np.take(VERACITY_OF_LABEL, [LABELS.index(e.targets.label or "UNSURE") for e in examples])


def main(data: Path) -> None:
    train, dev = (examples_of(data / "votes" / f"{name}.jsonl.gz") for name in ("train", "dev"))
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    words.fit([example.case.answer for example in train])

    def features(examples: Sequence[Example]) -> sparse.csr_matrix:
        cases = [example.case for example in examples]
        sizes = [
            (len(c.answer), len(c.context.question), max(c.days_to_answer or 0, 0)) for c in cases
        ]
        metadata = np.c_[np.log1p(sizes) / 2, [c.category == "Video Games" for c in cases]]
        return sparse.hstack([words.transform([c.answer for c in cases]), metadata]).tocsr()

    regression = LogisticRegression(class_weight="balanced", max_iter=1000)
    regression.fit(features(train), truth_of(train))
    questions, answers = zip(*((e.case.context.question, e.case.answer) for e in dev), strict=True)
    kinds = Checkpoint.load().triage().read(questions, answers).kinds
    claims = [example for example, kind in zip(dev, kinds, strict=True) if kind == "claim"]
    for name, examples in (("all rows", dev), ("without non-answers", claims)):
        truth, chances = truth_of(examples), regression.predict_proba(features(examples))
        section = with_intervals(
            examples,
            {
                "macro_f1_3": partial(macro_f1, truth, chances.argmax(1)),
                "average_precision_false": partial(
                    measures.average_precision, truth == 2, chances[:, 2]
                ),
            },
        )
        print(name, section)


def macro_f1(truth: np.ndarray, found: np.ndarray, weights: np.ndarray) -> float:
    return measures.macro_f1(measures.confusion(truth, found, 3, weights))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
