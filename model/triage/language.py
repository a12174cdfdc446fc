"""Tells English from other languages, which the model cannot judge."""

import re
import unicodedata

import pycld2

from model.triage.text import MAX_CHARACTERS, word_set

# Links, model numbers and compounds such as "non-toxic" say nothing of the language.
_WORD = re.compile(r"https?://\S+|www\.\S+|(?<![\w-])([^\W\d_]+)(?![\w-])")
# Letters that are not Latin, bar the Greek ones that stand for ohms and micro.
_OTHER_SCRIPT = re.compile(r"[^\W\d\x00-\u02ff\u1e00-\u1eff\u03c9\u03bc]")
# CLD2 reads some curt English as Scots.
_MAYBE_ENGLISH = word_set("en sco un")
_WORDS_FOR_CLD2 = 4

# CLD2 is unsure of the very short texts that many answers are, so common words settle those.
# Each list leaves out words that the other side writes too ("no", "die", "was", "compatible").
_ENGLISH = word_set(
    "the it yes not and you they this that with for does are have but my your can from only its"
    " work works fit fits comes be there about just one would should if at or to of know"
)
_FOREIGN = word_set(
    # Spanish and Portuguese
    "si sí não nao es el una uma que para pero por muy muito bien bem bueno bom está"
    " esta este tiene tem trae viene vem funciona sirve puede puedes pode incluye inclui mide"
    " gracias obrigado claro juego juegos lo é hola são sólo nunca metros"
    " con pilas pilhas compatível"
    # French
    " oui pas est une les des avec très ça il elle je ne sont marche fonctionne merci mais"
    " non et le du mètres aucun"
    # German
    " ja nein nicht ist das der und ein eine mit für sehr kein keine leider passt geht sind auch"
    " funktioniert nur danke ich"
    # Italian
    " sì è sono della che molto bene funziona grazie anche questo certo compatibile metri senza"
    # Dutch
    " nee niet het een geen werkt voor zijn wel dit deze goed ik maar"
)


def is_english(text: str) -> bool:
    """False only on a sign of another language: "No." and "12 x 14 in" count as English."""
    plain = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).lower()
    words = [word for word in _WORD.findall(plain) if word]
    if not plain.isascii() and len(_OTHER_SCRIPT.findall(plain)) * 4 > sum(map(len, words)):
        return False
    if len(words) >= _WORDS_FOR_CLD2:
        _, _, ((_, language, _, _), *_) = pycld2.detect(" ".join(words), isPlainText=True)
        if language not in _MAYBE_ENGLISH:
            return False
    foreign = len(_FOREIGN.intersection(words))
    # One such word in a longer text is more often a name or a typing slip.
    return foreign <= len(_ENGLISH.intersection(words)) + len(words) // 8
