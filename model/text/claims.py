"""Turns an answer into statements that a sentence of evidence can bear out or contradict.

"No, it is steel" to "Is it plastic?" makes two claims. Its "no" denies "it is plastic", and the
whole answer asserts something of its own. The first is checked as the plain statement with the
result reversed, so "yes" and "no" always get opposite results from the same evidence.
"""

import re
from typing import NamedTuple

from model.text.quotes import straighten

_AUXILIARY = r"(?:is|are|was|were|does|do|did|can|could|will|would|should|has|have)"
_SUBJECT = r"(?:it|this|that|they|these|those|there|you|i|we|he|she|mine|ours)"
_NEGATED = rf"(?:{_AUXILIARY} ?n'?t|{_AUXILIARY} not|can'?t|cannot|won'?t)"
_END = r"(?=\s*(?:[^\w\s']|$))"
_FILLER = r"(?:(?:hi|hello|hey|there|oh|well|actually|sorry|unfortunately|sadly)\b\W*)*"

_YES = re.compile(
    rf"\W*{_FILLER}(?:(?:yes+|yep|yup|yeah?)\b(?! (?:and|&|or) no\b|/no\b)"
    rf"|(?:sure|absolutely|definitely|certainly|correct|of course|sure {_AUXILIARY}"
    rf"|{_SUBJECT} (?:sure |certainly |definitely )?{_AUXILIARY}){_END})"
)
# "No" also opens "no idea" and "no tools needed", which deny nothing that was asked.
_NO = re.compile(
    rf"\W*{_FILLER}(?:(?:nope|nah)\b"
    rf"|no+(?= (?:{_SUBJECT}|its|the|but|only|just|not|sorry|unfortunately)\b)"
    rf"|(?:no+|not really|not at all|(?:absolutely|definitely|afraid) not"
    rf"|(?<=[a-z]\W)not|{_SUBJECT}(?: {_NEGATED}|'s not|'re not)){_END})"
)
_ECHO = re.compile(
    rf"(?:\W+|(?:{_SUBJECT}(?:'s|'re)?|{_NEGATED}|{_AUXILIARY}"
    r"|not|sure|sorry|unfortunately|indeed|absolutely|definitely|thanks|sir)\b)*+"
)
_INVERTED = re.compile(rf"({_AUXILIARY}) ({_SUBJECT}(?: one)?\b)? ?(.*)", re.DOTALL)
_LEAD_IN = re.compile(r"^(?:(?:hi|hello|so|also|and|but|ok)\b\W*)+")
_OPEN_QUESTION = re.compile(r"(?:how|what|which|where|when|why|who)s?\b")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")


class Claim(NamedTuple):
    text: str
    polarity: int
    """1 or -1 where the answer says yes or no to `text`; 0 where `text` is the answer itself."""


def claims(question: str, answer: str) -> list[Claim]:
    """The answer's yes or no, if it gives one, then whatever else it says."""
    asked = query_sentences(_plain(question))
    whole = Claim(f"{' '.join(asked)} {_plain(answer)}", 0)
    polarity, rest = split_polarity(answer)
    if not polarity or _OPEN_QUESTION.match(asked[0]):
        return [whole]
    polar = Claim(_as_statement(asked[0]), polarity)
    return [polar] if _ECHO.fullmatch(rest) else [polar, whole]


def split_polarity(answer: str) -> tuple[int, str]:
    """1, -1 or 0 for an answer that opens with yes, no or neither, and the text after that."""
    text = _plain(answer)
    for polarity, opening in ((-1, _NO), (1, _YES)):
        if found := opening.match(text):
            return polarity, text[found.end() :].lstrip(" ,.!-:;")
    return 0, text


def _plain(text: str) -> str:
    return " ".join(straighten(text).lower().split())


def query_sentences(question: str) -> list[str]:
    """Drops the greetings and life stories around what is asked."""
    sentences = [_LEAD_IN.sub("", part) for part in _SENTENCE_END.split(question)]
    asked = [s for s in sentences if s.endswith("?") or _INVERTED.match(s)]
    return asked or [question]


def _as_statement(question: str) -> str:
    """Undoes the inversion: "is it waterproof?" becomes "it is waterproof."."""
    question = question.rstrip("?!. ")
    if not (inverted := _INVERTED.match(question)):
        return f"{question}."
    auxiliary, subject, rest = inverted.groups()
    if subject is None:
        return f"{rest}."
    # "This" may begin a longer subject ("will this game run"), whose end is hard to find.
    may_go_on = subject in ("this", "that", "these", "those") and auxiliary not in ("is", "are")
    if may_go_on or auxiliary in ("do", "does"):
        return f"{subject} {rest}."
    return f"{subject} {auxiliary} {rest}."
