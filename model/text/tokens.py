"""Splits texts into tokens a word at a time, and remembers the words.

Shoppers use the same few thousand words over and over, and looking one up is over ten times
quicker than tokenising it. No token reaches across a space, so the result is the tokenizer's own.
"""

from collections.abc import Callable
from itertools import chain
from typing import TypeVar

from tokenizers import Tokenizer

T = TypeVar("T")

_MOST_WORDS = 100_000
_LONGEST_WORD = 40


class _Remembered(dict[str, T]):
    """Bounded like `lru_cache`, but in the size of its keys too, and quicker on a hit."""

    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute

    def __missing__(self, word: str) -> T:
        if len(self) >= _MOST_WORDS:
            self.clear()
        value = self._compute(word)
        if len(word) <= _LONGEST_WORD:
            self[word] = value
        return value


class WordTokenizer:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A shopper who types "[PAD]" means those five characters.
        tokenizer.encode_special_tokens = True
        self._tokenizer = tokenizer
        self._ids = _Remembered(lambda word: self._split(word)[0])
        self._offsets = _Remembered(lambda word: self._split(word)[1])

    def ids(self, text: str) -> list[int]:
        return list(chain.from_iterable(map(self._ids.__getitem__, text.split(" "))))

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """Each token's first character and end."""
        found, at = [], 0
        for word in text.split(" "):
            for start, end in self._offsets[word]:
                found.append((at + start, at + end))
            at += len(word) + 1
        return found

    def to_str(self) -> str:
        return str(self._tokenizer.to_str())

    def _split(self, word: str) -> tuple[tuple[int, ...], tuple[tuple[int, int], ...]]:
        if (
            word.isascii()
            and word.isalnum()
            and (whole := self._tokenizer.token_to_id(word.lower()))
        ):
            return (whole,), ((0, len(word)),)
        encoding = self._tokenizer.encode(word, add_special_tokens=False)
        return tuple(encoding.ids), tuple(encoding.offsets)
