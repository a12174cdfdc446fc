"""The feature families of both subtasks. None of them reads a label."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import StandardScaler

from model.text.vectors import WordVectors
from model.triage import cues
from model.triage.text import normalise, polarity, query

Row = dict[str, Any]
# A family is held as the dot products of its rows: a linear classifier needs no more,
# and adding families is then adding matrices.
Kernels = dict[str, np.ndarray]

_SIGNATURE = re.compile(r"\[img_assist[^]]*]?|<[^>]*>")
_PROPER_NOUN = re.compile(r"(?<=[a-z;,] )[A-Z][a-z]+")
_PLACE = re.compile(r"\b(?:road|street|near|behind|opposite|next to|mall|area|roundabout)\b", re.I)
_TIME = re.compile(r"\b(?:days?|weeks?|months?|years?|hours?|am|pm)\b", re.I)
_MONEY = re.compile(r"\b(?:qr|qar|riyals?|usd)\b|\$", re.I)
_EVIDENCE_SNIPPETS = 3


def post(row: Row) -> str:
    return f"{row.get('subject') or ''}\n{row['question']}"


def asked(row: Row) -> str:
    return query(f"{row.get('subject') or ''}. {row['question']}")


def reply(row: Row) -> str:
    return _SIGNATURE.sub(" ", row["answer"])


def question_kernels(rows: Sequence[Row]) -> Kernels:
    posts, queries = list(map(post, rows)), list(map(asked, rows))
    return {
        "words": kernel(_tfidf(posts)),
        "query_sentences": kernel(_tfidf(queries)),
        "linguistic": _table([cues.linguistic_cues(text) for text in posts]),
        "style": _table([_style(text) for text in posts]),
        "answer_type": _table([cues.answer_type_cues(text) for text in queries]),
        "category": _same([row.get("category") for row in rows]),
    }


def answer_kernels(rows: Sequence[Row]) -> Kernels:
    replies, queries = list(map(reply, rows)), list(map(asked, rows))
    count = len(rows)
    measures = _similarities([*replies, *map(post, rows)])
    same_thread = _same([row["question_id"] for row in rows]) > 0
    return {
        "words": kernel(_tfidf(replies)),
        "linguistic": _table([cues.linguistic_cues(text) for text in replies]),
        "style": _table([_style(text) for text in replies]),
        "answer_type": _table(list(map(_type_against_content, queries, replies))),
        "question_similarity": _table(
            np.transpose([m[:count, count:].diagonal() for m in measures])
        ),
        "thread": _table(_thread(replies, same_thread, [m[:count, :count] for m in measures])),
        "evidence": _table(_evidence(same_thread, measures)),
        "timing": _table(list(map(_timing, rows))),
    }


def kernel(features: Any) -> np.ndarray:
    """Dot products of dense or sparse rows, centred and scaled to a mean length of one."""
    products = features @ features.T
    products = products if isinstance(products, np.ndarray) else products.toarray()
    products = products - products.mean(0) - products.mean(1, keepdims=True) + products.mean()
    return np.asarray(products / (products.diagonal().mean() or 1))


def _table(values: Any) -> np.ndarray:
    """Standardised, and clipped so that a rare cue cannot outweigh the rest."""
    return kernel(StandardScaler().fit_transform(values).clip(-3, 3))


def _same(values: Sequence[object]) -> np.ndarray:
    codes = np.unique([str(value) for value in values], return_inverse=True)[1]
    return np.equal.outer(codes, codes).astype(float)


def _tfidf(texts: Sequence[str]) -> Any:
    words = TfidfVectorizer(
        tokenizer=normalise, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True
    )
    return words.fit_transform(texts)


def _style(text: str) -> tuple[float, ...]:
    drawn_out = re.search(r"([a-z])\1\1", text)
    return (*cues.style_cues(text), text.isupper(), not text.isascii(), drawn_out is not None)


def _type_against_content(question: str, answer: str) -> list[float]:
    """What the answer holds, and whether that is the type of thing that was asked for."""
    names = len(_PROPER_NOUN.findall(answer))
    holds = {
        "yes_no": polarity(answer) != 0,
        "number": any(map(str.isdigit, answer)),
        "place": _PLACE.search(answer) is not None,
        "time": _TIME.search(answer) is not None,
        "entity": names > 0,
        "money": _MONEY.search(answer) is not None,
    }
    return [*holds.values(), np.log1p(names), holds.get(cues.expected_answer_type(question), False)]


def _similarities(texts: Sequence[str]) -> list[np.ndarray]:
    """Between every two texts: n-gram containment, and the cosines of TF-IDF and of embeddings."""
    grams = CountVectorizer(ngram_range=(1, 3), binary=True, stop_words="english")
    present, weighted = grams.fit_transform(texts), _tfidf(texts)
    shared = (present @ present.T).toarray()
    vectors = WordVectors.load().embed(texts)
    containment = shared / np.maximum(shared.diagonal(), 1)[:, None]
    return [containment, (weighted @ weighted.T).toarray(), vectors @ vectors.T]


def _thread(
    replies: Sequence[str], same_thread: np.ndarray, measures: Sequence[np.ndarray]
) -> np.ndarray:
    """Means, not maxima, which would grow with the thread. Copies of one text count once."""
    copies = _same(replies)
    others = same_thread * (1 - copies) / (copies * same_thread).sum(axis=0)
    polarities = [polarity(text) for text in replies]
    agreement = np.outer(polarities, polarities)
    sizes = others.sum(axis=1)
    means = np.transpose([(m * others).sum(axis=1) for m in (*measures, agreement)])
    means /= np.maximum(sizes, 1)[:, None]
    means[sizes == 0] = means[sizes > 0].mean(axis=0)
    return means


def _evidence(same_thread: np.ndarray, measures: Sequence[np.ndarray]) -> np.ndarray:
    """Other threads' answers stand in for the web, and are searched by question and answer."""
    count, tfidf = len(same_thread), measures[1]
    relevance = np.where(same_thread, -1, tfidf[:count, :count] + tfidf[count:, :count])
    snippets = np.argsort(-relevance, axis=1, kind="stable")[:, :_EVIDENCE_SNIPPETS]
    found = [
        np.take_along_axis(side, snippets, axis=1)
        for measure in measures
        for side in (measure[:count], measure[count:])
    ]
    return np.transpose([pool(values, axis=1) for values in found for pool in (np.mean, np.max)])


def _timing(row: Row) -> list[float]:
    """The log of the minutes until the answer came, taken as an hour where a time is missing."""
    if not (row.get("asked_at") and row.get("answered_at")):
        return [np.log1p(60)]
    delay = datetime.fromisoformat(row["answered_at"]) - datetime.fromisoformat(row["asked_at"])
    return [np.log1p(max(delay.total_seconds(), 0) / 60)]
