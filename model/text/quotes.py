"""Phones type curly quotes, which must read like straight ones."""

_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def straighten(text: str) -> str:
    """Keeps every character in its place, so offsets into the result fit the original."""
    return text if text.isascii() else text.translate(_STRAIGHT)
