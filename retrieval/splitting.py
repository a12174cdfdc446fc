"""Cuts shops' text, run-on lists of specifications included, into short sentences."""

import re

MAX_SENTENCE_CHARACTERS = 280

_ABBREVIATIONS = "approx|appr|dr|e\\.g|i\\.e|mr|mrs|st|vs|wt"
_UNITS = "cm|cu|etc|fl|ft|gal|in|inc|lb|lbs|max|min|mm|no|oz|qt|sq"
# A new line, a bullet, or the heading of a run-on bullet: "MP3 players WIRED HEADSET - Not just".
_LINE_BREAK = re.compile(r"[\n•●▪■◆►✓✔✅]+|(?<=[a-z]) (?=(?:[A-Z]{3,20} ){2,4}- )")
# Also where the space was lost with the markup: "mute button.The dynamic EQ".
_BOUNDARY = re.compile(r"(?<=[.!?])[\"')\u201d]?(?: +|(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]))")
_ENDS_IN_ABBREVIATION = re.compile(rf"(?:\b(?i:{_ABBREVIATIONS})|\b[A-Z]\.[A-Z]|^\d\d?)\.$")
_ENDS_IN_UNIT = re.compile(rf"(?<![a-z])(?:{_UNITS})\.$", re.IGNORECASE)
_LIST_MARK = re.compile(r"^[-*\u2013\u00b7]+ +")
# Where an over-long sentence is cut, best first.
_PAUSES = ("  ", "; ", " - ", ", ", ",", " ")


def split_sentences(text: str) -> list[str]:
    pieces = (
        _LIST_MARK.sub("", " ".join(piece.split()))
        for line in _LINE_BREAK.split(text)
        for sentence in _sentences(line.strip())
        for piece in _shorten(sentence)
    )
    return [piece for piece in pieces if piece]


def _sentences(line: str) -> list[str]:
    sentences, start = [], 0
    for boundary in _BOUNDARY.finditer(line):
        tail = line[max(start, boundary.start() - 8) : boundary.start()]
        following = line[boundary.end() : boundary.end() + 1]
        if _ENDS_IN_ABBREVIATION.search(tail) or (
            not following.isupper() and _ENDS_IN_UNIT.search(tail)
        ):
            continue
        sentences.append(line[start : boundary.end()])
        start = boundary.end()
    return [*sentences, line[start:]]


def _shorten(sentence: str) -> list[str]:
    pieces, start = [], 0
    while (left := len(sentence) - start) > MAX_SENTENCE_CHARACTERS:
        # Leave the last piece long enough to mean something.
        end = start + min(MAX_SENTENCE_CHARACTERS, left - 60)
        cuts = (sentence.rfind(pause, start + 80, end) + 1 for pause in _PAUSES)
        cut = next((cut for cut in cuts if cut), end)
        pieces.append(sentence[start:cut])
        start = cut
    return [*pieces, sentence[start:]]
