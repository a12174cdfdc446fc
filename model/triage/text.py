"""Normalises forum text, and finds the sentences of a post that ask something."""

import re
from functools import lru_cache

from model.text.claims import query_sentences, split_polarity
from model.text.quotes import straighten


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# What kind of text this is shows at its start; the cap bounds the cost of a very long one.
MAX_CHARACTERS = 600
_OPENING_CHARACTERS = 80

AUXILIARIES = word_set(
    "is are was were am do does did can could will would should has have may must"
)

# A link matches outside the group, and so yields an empty token.
_TOKEN = re.compile(r"https?://\S+|www\.\S+|([^\W\d_]+(?:'[a-z]+)?|[.,;!?]|\d+(?:[.,]\d+)*)")
_NEGATED = word_set("is are was were do does did could would should has have had")
_SHORT_FORMS = {
    **{verb + ending: f"{verb} not" for verb in _NEGATED for ending in ("n't", "nt")},
    **{f"{word}'s": f"{word} is" for word in word_set("it that there what he she who how")},
    **{f"{word}'re": f"{word} are" for word in ("you", "we", "they")},
    **{f"{word}'ve": f"{word} have" for word in ("i", "you", "we", "they")},
    **{f"{word}'ll": f"{word} will" for word in ("i", "you", "we", "they", "it")},
    **{f"{word}'d": f"{word} would" for word in ("i", "you", "we", "they")},
    **dict.fromkeys(("can't", "cant", "cannot"), "can not"),
    **dict.fromkeys(("won't", "wont"), "will not"),
    **dict.fromkeys(("i'm", "im"), "i am"),
    **dict.fromkeys(("idk", "dunno"), "i do not know"),
    **dict.fromkeys(("dosent", "dosen't", "dosnt"), "does not"),
    **dict.fromkeys(("pls", "plz"), "please"),
    **dict.fromkeys(("thx", "thanx", "tnx"), "thanks"),
    **dict.fromkeys(("yep", "yup", "yeah", "yea", "yess"), "yes"),
    **dict.fromkeys(("nope", "nah", "noo"), "no"),
    **dict.fromkeys(("coz", "cuz"), "because"),
    "ive": "i have",
    "thats": "that is",
    "whats": "what is",
    "thru": "through",
    "ur": "your",
}


@lru_cache(maxsize=4096)  # the cues, the classifier and each later answer of a thread all ask
def normalise(text: str) -> tuple[str, ...]:
    """Lower-case words, numbers and punctuation, with short forms spelt out and links removed."""
    plain = straighten(text[:MAX_CHARACTERS]).lower()
    tokens = _TOKEN.findall(plain)
    return tuple(" ".join(map(_SHORT_FORMS.get, tokens, tokens)).split())


@lru_cache(maxsize=4096)
def polarity(answer: str) -> int:
    """1, -1 or 0 for an answer that opens with yes, no or neither."""
    return split_polarity(answer[:_OPENING_CHARACTERS])[0]


def query(post: str) -> str:
    """The sentences of a post that ask something, without the greetings and the life story."""
    return " ".join(query_sentences(post[:MAX_CHARACTERS].lower()))
