"""Words as both stores and the sentence picker compare them."""

import re
import threading
from functools import lru_cache
from itertools import chain

import Stemmer

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about also am an and any anybody anyone are as at be been but by can could did do does
        for from had has have he hello her hi his how i if in is it its just know me my of on or
        our please she should so tell than thank thanks that the their them then there these they
        this those to us ve was we were what when where which who why will with would you your
        ll re s t""",
    )
)
# Letters and digits part, so that "275lbs" meets "275 lbs", and "PS4" meets "PS 4".
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_WORD = re.compile(r"[^\W_]+")
# Keeps a search far below the 1,024 clauses that every server allows.
_MOST_SEARCH_WORDS, _MOST_SEARCH_CHARACTERS = 32, 300

_stemmer = Stemmer.Stemmer("porter", 0)
_stemmer_lock = threading.Lock()  # a stemmer has internal state


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(_terms_between_spaces, text.lower().split())))


@lru_cache(maxsize=65_536)
def _terms_between_spaces(stretch: str) -> tuple[str, ...]:
    words = [word for word in _TOKEN.findall(stretch) if word not in STOP_WORDS]
    with _stemmer_lock:
        return tuple(_stemmer.stemWords(words))


def content_words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.lower()) if word not in STOP_WORDS]


def search_words(question: str) -> str:
    """What a store is asked for. The words stay whole, for a shop's own analyser to work on."""
    words = dict.fromkeys(content_words(question))
    return " ".join(list(words)[:_MOST_SEARCH_WORDS])[:_MOST_SEARCH_CHARACTERS]
