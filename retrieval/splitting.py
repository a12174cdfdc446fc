"""Cuts shops' text, run-on lists of specifications included, into short sentences."""

import re

MAX_SENTENCE_CHARACTERS = 280
# The model reads 64 word pieces of a sentence, and a list of model numbers gets there early.
_MOST_PIECES = 58
_WORD_PIECE = r"[A-Z]?[a-z]{1,9}|[A-Z]{1,3}|\d{1,2}|\S"
_TOO_MANY_PIECES = re.compile(rf"(?>\s*(?:{_WORD_PIECE})){{{_MOST_PIECES}}}\s*(?=\S)")

_ABBREVIATIONS = "approx|appr|dr|e\\.g|i\\.e|mr|mrs|st|vs|wt"
_UNITS = "cm|cu|etc|fl|ft|gal|in|inc|lb|lbs|max|min|mm|no|oz|qt|sq"
# A new line, a bullet, or the heading of a run-on bullet: "MP3 players WIRED HEADSET - Not just".
_LINE_BREAK = re.compile(r"[\n•●▪■◆►✓✔✅]")
_BEFORE_HEADING = re.compile(r" (?=(?:[A-Z]{3,20} ){2,4}- )(?<=[a-z] )")
# Also where the space was lost with the markup: "mute button.The dynamic EQ".
_BOUNDARY = re.compile(r"[.!?][\"')\u201d]?(?: +|(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]))")
_ENDS_IN_ABBREVIATION = re.compile(rf"(?:\b(?i:{_ABBREVIATIONS})|\b[A-Z]\.[A-Z]|^\d\d?)\.$")
_ENDS_IN_UNIT = re.compile(rf"(?<![a-z])(?:{_UNITS})\.$", re.IGNORECASE)
_LIST_MARK = re.compile(r"^[-*\u2013\u00b7]+ +")
# Where an over-long sentence is cut, best first.
_PAUSES = ("  ", "; ", " - ", ", ", ",", " ")


def split_sentences(text: str) -> list[str]:
    pieces = (
        _LIST_MARK.sub("", " ".join(piece.split()))
        for line in _LINE_BREAK.split(_BEFORE_HEADING.sub("\n", text) if " - " in text else text)
        for sentence in _sentences(line.strip())
        for piece in _shorten(sentence)
    )
    return [piece for piece in pieces if piece]


def _sentences(line: str) -> list[str]:
    sentences, start = [], 0
    for boundary in _BOUNDARY.finditer(line):
        stop = boundary.start() + 1
        tail = line[max(start, stop - 8) : stop]
        following = line[boundary.end() : boundary.end() + 1]
        if _ENDS_IN_ABBREVIATION.search(tail) or (
            not following.isupper() and _ENDS_IN_UNIT.search(tail)
        ):
            continue
        sentences.append(line[start : boundary.end()])
        start = boundary.end()
    return [*sentences, line[start:]]


def _shorten(sentence: str) -> list[str]:
    if len(sentence) <= _MOST_PIECES:
        return [sentence]
    parts, start = [], 0
    while (left := len(sentence) - start) > (room := _room(sentence, start)):
        end = start + min(room, left - room // 4)  # leaves a last part that means something
        cuts = (sentence.rfind(pause, start + room // 3, end) + 1 for pause in _PAUSES)
        cut = next((cut for cut in cuts if cut), end)
        parts.append(sentence[start:cut])
        start = cut
    return [*parts, sentence[start:]]


def _room(sentence: str, start: int) -> int:
    """How many characters from `start` on fit in one sentence."""
    full = _TOO_MANY_PIECES.match(sentence, start, start + MAX_SENTENCE_CHARACTERS)
    return full.end() - start if full else MAX_SENTENCE_CHARACTERS
