"""What a question asks for and a sentence states, where the two share no word.

"Weight limit" is answered by "275 pounds", and "what is it made of" by "bamboo".
"""

from collections.abc import Sequence

from retrieval.terms import terms

# Words that ask, words that state, and units, which state only after a number.
_ASPECTS = [
    (
        "weight weigh heavy lightweight capacity hold load",
        "",
        "lb lbs pound oz ounce kg kilogram kilo g gram ton",
    ),
    (
        "size dimension long length wide width tall height high deep depth thick thickness big "
        "large small diameter measurement measure far range distance reach",
        "",
        "inch inches ft feet foot cm centimeter mm millimeter m meter metre yard mile x",
    ),
    (
        "capacity volume hold big size liquid",
        "",
        "ml l liter litre gallon gal quart qt cup fl oz ounce cu cubic gb tb",
    ),
    (
        "long time last life runtime warranty guarantee age old",
        "lifetime",
        "second minute min hour hr hrs h day week month year yr",
    ),
    (
        "power voltage volt wattage watt amp amperage europe overseas abroad",
        "",
        "v volt vac w watt amp mah hz",
    ),
    ("temperature hot cold heat warm oven", "fahrenheit celsius", "degree f"),
    (
        "color colour shade",
        "black white grey gray silver red blue green yellow pink purple brown beige navy ivory",
        "",
    ),
    (
        "material made fabric metal plastic wood wooden",
        "steel aluminum aluminium iron brass copper metal plastic silicone rubber glass ceramic "
        "wood bamboo oak pine leather cotton polyester nylon wool linen foam vinyl acrylic",
        "",
    ),
    ("made manufactured country origin", "china usa mexico japan germany taiwan imported", ""),
    ("many quantity count", "dozen pair", "pack piece pcs count ct"),
    ("waterproof rain wet swim shower water", "waterproof ipx splash submerge rainproof", ""),
    ("wash washable clean dishwasher dryer", "dishwasher wash washable wipe rinse tumble", ""),
    ("wireless cordless bluetooth wired corded", "wireless cordless bluetooth wired corded", ""),
]
_NUMBER_WORDS = frozenset(terms("one two three four five six seven eight nine ten twelve twenty"))


def _bits_by_term(column: int) -> dict[str, int]:
    bits: dict[str, int] = {}
    for number, aspect in enumerate(_ASPECTS):
        for term in terms(aspect[column]):
            bits[term] = bits.get(term, 0) | 1 << number
    return bits


_ASKING, _STATING, _UNITS = map(_bits_by_term, range(3))


def asked_aspects(question_terms: Sequence[str]) -> int:
    """A bit for each aspect that the question asks for."""
    bits = 0
    for term in question_terms:
        bits |= _ASKING.get(term, 0)
    return bits


def stated_aspects(sentence_terms: Sequence[str]) -> int:
    bits, previous = 0, ""
    for term in sentence_terms:
        bits |= _STATING.get(term, 0)
        if term in _UNITS and (previous.isdecimal() or previous in _NUMBER_WORDS):
            bits |= _UNITS[term]
        previous = term
    return bits
