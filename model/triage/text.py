"""Normalises forum text, and finds the sentences of a post that ask something."""

import re
from functools import lru_cache


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# What kind of text this is shows at its start; the cap bounds the cost of a very long one.
MAX_CHARACTERS = 600

AUXILIARIES = word_set(
    "is are was were am do does did can could will would should has have may must"
)
QUESTION_WORDS = word_set("what which who whom whose where when why how")

# A link matches outside the group, and so yields an empty token.
_TOKEN = re.compile(r"https?://\S+|www\.\S+|([^\W\d_]+(?:'[a-z]+)?|[.,;!?]|\d+(?:[.,]\d+)*)")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=\?)(?=\w)|\n+")
_QUERY_OPENERS = AUXILIARIES | QUESTION_WORDS | {"any", "anyone", "anybody"}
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
    plain = text[:MAX_CHARACTERS].lower().replace("\u2019", "'")
    tokens = _TOKEN.findall(plain)
    return tuple(" ".join(map(_SHORT_FORMS.get, tokens, tokens)).split())


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_BREAK.split(text.strip()) if sentence]


def query_sentences(post: str) -> str:
    """The sentences that end or open like a question, or the whole post if none does."""
    asking = [s for s in sentences(post) if "?" in s or _opens_like_a_question(s)]
    return " ".join(asking) or post


def _opens_like_a_question(sentence: str) -> bool:
    return not _QUERY_OPENERS.isdisjoint(normalise(sentence)[:1])
