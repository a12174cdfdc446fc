"""Takes the HTML out of shops' text, and leaves "<5 lbs" and "cut&notch" as they are."""

import html
import re

_BLOCK_TAGS = (
    "article|blockquote|body|br|center|dd|div|dl|dt|h[1-6]|head|hr|html|li|ol|p|pre|section"
    "|table|tbody|thead|tr|ul"
)
_INLINE_TAGS = (
    "a|abbr|b|big|cite|code|del|em|font|i|img|input|ins|label|mark|meta|o:p|s|small|source|span"
    "|strike|strong|sub|sup|tt|u|video|wbr"
)
_TAG_END = r"(?:\s[^<>=]*=[^<>]*|\s*/?)>"

_MAY_NEED_CLEANING = re.compile(r"[<&\x00-\x08\x0b-\x1f\x7f\xa0]")
_ENTITY = re.compile(r"&(?:amp;){0,3}(#\d{1,7};?|#[xX][0-9a-fA-F]{1,6};?|[a-zA-Z]\w{1,31};)")
_REPLACEMENTS = [
    (re.compile(pattern, re.IGNORECASE | re.DOTALL), replacement)
    for pattern, replacement in [
        (r"\r\n?", "\n"),
        (r"\x1b\[[\d;]*m", ""),
        (r"[\x00-\x08\x0b-\x1f\x7f\xa0]", " "),
        (rf"<!--.*?(?:-->|\Z)|<(script|style){_TAG_END}.*?(?:</\1>|\Z)|<!doctype[^<>]*>", ""),
        (rf"</?(?:{_INLINE_TAGS}){_TAG_END}", ""),
        (rf"</?t[dh]{_TAG_END}", " "),
        (rf"(?:</?(?:{_BLOCK_TAGS}){_TAG_END}\s*)+", "\n"),
    ]
]


def plain_text(text: str) -> str:
    """`text` without tags, entities, control characters and surrounding space."""
    if _MAY_NEED_CLEANING.search(text):
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text)
        for pattern, replacement in _REPLACEMENTS:
            text = pattern.sub(replacement, text)
    return text.strip()
