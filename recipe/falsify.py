"""Small edits that make a true answer false, or say the same in other words."""

import re
from random import Random

NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    *("nineteen", "twenty"),
)
_RIVALS = [
    group.split()
    for group in (
        "red blue green black white pink yellow purple orange gray brown",
        "plastic metal wood glass rubber cardboard ceramic foam",
        "cotton polyester leather wool nylon vinyl",
        "steel aluminum brass copper plastic",
        "china usa germany mexico japan italy canada",
        "english spanish french german japanese",
        "aa aaa 9v",
        *("inches feet", "pounds ounces", "lbs oz", "minutes hours days", "months years"),
        *("easy difficult", "soft hard", "loud quiet", "heavy light", "large small", "big tiny"),
        *("thick thin", "sturdy flimsy", "wired wireless", "indoor outdoor", "front back"),
        *("top bottom", "left right", "inside outside", "with without", "same different"),
    )
]
_POSITIVE_FORMS = {"can't": "can", "cannot": "can", "won't": "will"}
_NEGATION = re.compile(
    r"\b(?:can't|cannot|won't|(is|are|was|were|does|do|did|will|can|would|has|'s)(?: not|n't))\b"
)
_ANY_NEGATION = re.compile(r"n't\b|\b(?:no|not|never|cannot|none|nothing|without|only)\b")
_AUXILIARY = re.compile(r"\b(is|are|was|can|will|does|do)\b")
_VERBS = "come work fit include make need require take use run play hold fold open move connect"
_THIRD_PERSON = re.compile(rf"\b(?:({_VERBS.replace(' ', '|')})s|has)\b")
_SMALL_NUMBER = re.compile(r"(?<![\w./,-])(?:[2-9]|1\d|20)(?![\w/-]|[.,]\d)")


def is_negative(text: str) -> bool:
    return _NEGATION.search(text) is not None


def negated(text: str, random: Random) -> str | None:
    """The opposite of a statement of one clause, or None where no simple edit gives that."""
    if re.search(r"[,;]|\. |\b(?:but|if|because|so|only)\b", text):
        return None
    if found := _NEGATION.search(text):
        return text.replace(found[0], found[1] or _POSITIVE_FORMS[found[0]], 1)
    if _ANY_NEGATION.search(text):
        return None
    if found := _AUXILIARY.search(text):
        short = {"can": "can't", "will": "won't"}.get(found[0], f"{found[0]}n't")
        return _AUXILIARY.sub(random.choice([short, f"{found[0]} not"]), text, 1)
    if found := _THIRD_PERSON.search(text):
        auxiliary = random.choice(["doesn't", "does not"])
        return _THIRD_PERSON.sub(f"{auxiliary} {found[1] or 'have'}", text, 1)
    return None


def swapped(text: str, sentence: str, random: Random) -> str | None:
    """Replaces a colour, material, unit or quality that the text shares with its evidence."""
    if is_negative(text):
        return None
    said, known = set(re.findall(r"\w+", text)), set(re.findall(r"\w+", sentence))
    swaps = [
        (word, rival)
        for group in _RIVALS
        for word in group
        for rival in group
        if word in said & known and rival not in said | known and word != "with"
    ]
    if not swaps:
        return None
    word, rival = random.choice(swaps)
    return re.sub(rf"\b{word}\b", rival, text)


def number_in_words(text: str, sentence: str, random: Random) -> tuple[str, str] | None:
    """The text with a number of its evidence spelled out: rightly, and wrongly."""
    known = set(_SMALL_NUMBER.findall(sentence))
    found = next((n for n in _SMALL_NUMBER.finditer(text) if n[0] in known), None)
    if found is None:
        return None
    wrong = random.choice([n for n in range(2, 21) if str(n) not in known])
    before, after = text[: found.start()], text[found.end() :]
    return before + NUMBER_WORDS[int(found[0])] + after, before + NUMBER_WORDS[wrong] + after
