"""From weights on tokens to the stretches of text that carry most of them."""

from collections.abc import Sequence

from model.cases import Span

MOST_TOKENS = 4


def spans(
    text: str, offsets: Sequence[Sequence[int]], tokens: Sequence[int], weights: Sequence[float]
) -> list[Span]:
    """Whole words around the heaviest `tokens`, which come heaviest first. Neighbours merge."""
    chosen = [(t, w) for t, w in zip(tokens, weights, strict=True) if w > weights[0] / 3]
    found: list[Span] = []
    for token, weight in sorted(chosen):
        start, end = offsets[token]
        while start > 0 and _in_word(text[start - 1]) and _in_word(text[start]):
            start -= 1
        while end < len(text) and _in_word(text[end]) and _in_word(text[end - 1]):
            end += 1
        if found and not text[found[-1].end : start].strip():
            before = found.pop()
            start, weight = before.start, weight + before.weight
        found.append(Span(start, end, round(weight, 3)))
    return found


def _in_word(character: str) -> bool:
    return character.isalnum() or character == "'"
