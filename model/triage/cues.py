"""How a text is worded: linguistic markers, writing style and the type of answer it expects."""

import math
import re
from functools import lru_cache

from model.triage.text import AUXILIARIES, MAX_CHARACTERS, normalise, polarity, word_set

_MARKERS = {
    name: word_set(words)
    for name, words in {
        "hedge": "maybe perhaps probably possibly likely might guess think believe assume suppose"
        " seems seem appears doubt imagine approximately roughly apparently unsure",
        "weasel": "heard said says told someone somebody people supposedly rumor rumour reportedly",
        "factive": "know knew realize realized notice noticed found discovered learned remember"
        " checked tested measured confirmed",
        "assertive": "definitely absolutely certainly exactly always indeed certain guarantee"
        " positive totally",
        "implicative": "managed manage tried try failed fail forgot forget happened able unable",
        "modal": "can could should would must may will need",
        "praise": "good great best better love loves loved awesome amazing excellent nice fun"
        " perfect favorite favourite enjoy enjoyed worth cute happy",
        "blame": "bad worse worst hate terrible awful horrible boring junk crap sucks stupid"
        " disappointed waste poor",
        "advice": "recommend recommended suggest suggestion suggestions advice advise opinion"
        " opinions thoughts prefer ideas tips",
        "referral": "contact ask call google email website manufacturer seller check",
        "apology": "sorry apologize apologies afraid unfortunately",
        "gift": "gift present grandson granddaughter grandchild nephew niece returned",
        "courtesy": "thanks thank hi hello please luck hope welcome",
        "laughter": "lol haha hahaha hehe lmao",
        "first_person": "i my me we our mine",
        "second_person": "you your u",
        "negation": "no not never none nothing neither nor",
    }.items()
}
_MARKER_OF = {word: index for index, words in enumerate(_MARKERS.values()) for word in words}
_IGNORANCE = re.compile(
    r" (?:not (?:\w+ ){0,2}?(?:know|sure|certain|remember|recall|familiar|understand)"
    r"|no (?:idea|clue|help)|not (?:be )?(?:of )?(?:more |much |any )?help"
    r"|(?:can|could) not (?:\w+ )?(?:answer|help|say|tell)|unsure|unable to (?:answer|help)"
    r"|wish i (?:could|knew)|who knows|do you mean|same question)(?= )"
)
_INEXPERIENCE = re.compile(
    r" n(?:ot|ever) (?:\w+ )?(?:tried|used|played|opened|tested|received|bought|purchased|own)(?= )"
)
# Upper case, so that no normalised word equals them.
IGNORANT, UNTRIED = "IGNORANT", "UNTRIED"
_EMOTICON = re.compile(r"[:;=]-?[()dp](?!\w)")
_DIGIT = re.compile(r"\d")

ANSWER_TYPES = ("yes_no", "number", "place", "person", "time", "description", "entity", "other")
_QUANTITIES = word_set("much many long big tall wide old far large heavy often high")
_TYPE_ASKED_BY = {
    **dict.fromkeys(AUXILIARIES, "yes_no"),
    **dict.fromkeys(("how", "why"), "description"),
    **dict.fromkeys(("what", "which"), "entity"),
    "where": "place",
    "who": "person",
    "when": "time",
}


@lru_cache(maxsize=4096)
def mark_disclaimers(text: str) -> str:
    """The normalised text, with each way to say "don't know" or "never tried" as one word."""
    line = _IGNORANCE.sub(f" {IGNORANT}", f" {' '.join(normalise(text))} ")
    return _INEXPERIENCE.sub(f" {UNTRIED}", line)


def linguistic_cues(text: str) -> tuple[float, ...]:
    """How much of each word list the text holds, and whether it pleads ignorance."""
    counts = [0.0] * len(_MARKERS)
    for word in _MARKER_OF.keys() & normalise(text):
        counts[_MARKER_OF[word]] = min(counts[_MARKER_OF[word]] + 0.5, 1.0)
    line = mark_disclaimers(text)
    return (
        *counts,
        float(IGNORANT in line),
        # "Not sure, but mine fits" goes on to make a claim.
        float(" but " in line.partition(IGNORANT)[2]),
        float(UNTRIED in line),
        float(polarity(text) > 0),
        float(polarity(text) < 0),
    )


def style_cues(text: str) -> tuple[float, ...]:
    """Length, punctuation and informality. Letter case is left out: it must not move a verdict."""
    length, text = len(normalise(text)), text[:MAX_CHARACTERS].lower()
    return (
        math.log1p(length) / 4,
        float(length <= 4),
        float("?" in text),
        float(text.rstrip().endswith("?")),
        min(text.count("!"), 3) / 3,
        float(_DIGIT.search(text) is not None),
        float("http" in text or "www." in text),
        float(_EMOTICON.search(text) is not None),
        float("..." in text or "??" in text),
    )


@lru_cache(maxsize=4096)  # both the veracity head and the answer classifier ask
def answer_cues(answer: str) -> tuple[float, ...]:
    """`ANSWER_CUES` values of about unit scale."""
    return linguistic_cues(answer) + style_cues(answer)


@lru_cache(maxsize=4096)
def expected_answer_type(query: str) -> str:
    """Which of `ANSWER_TYPES` the question's first asking word calls for."""
    tokens = normalise(query)
    for word, following in zip(tokens, (*tokens[1:], ""), strict=False):
        if word == "how" and following in _QUANTITIES:
            return "number"
        if word in _TYPE_ASKED_BY:
            return _TYPE_ASKED_BY[word]
    return "other"


def answer_type_cues(query: str) -> tuple[float, ...]:
    expected = expected_answer_type(query)
    return tuple(float(expected == answer_type) for answer_type in ANSWER_TYPES)


ANSWER_CUES = len(answer_cues(""))
