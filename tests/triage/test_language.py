import pytest

from model.triage.language import is_english


@pytest.mark.parametrize(
    "text",
    [
        "No.",
        "12 x 14 in",
        "Nope, USB-C",
        "MicroUSB",
        "Non-toxic",
        "die cast metal",
        "8 Ω, 5 µF",
        "Made in Los Angeles",
        "Red, blue, neon green, turquoise, plum",
        "Yes, we use it at the café for crème brûlée 👍",
        "https://example.com/es/la-guia-de-uso",
        "control \x00 characters \ud800 in the text \ufffe",
        "",
    ],
)
def test_english_however_curt(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "Sí",
        "No funciona con PS4",
        "No, no es compatible con Xbox One.",
        "El cable mide 2 metros",
        "Non.",
        "Oui, la housse est lavable en machine.",
        "Nein, leider nicht",
        "Das Kabel ist 2 Meter lang",
        "Não funciona",
        "Sim, vem com duas pilhas",
        "No, non funziona",
        "Il cavo è lungo 2 metri",
        "Nee, dat werkt niet",
        "Tak, działa bardzo dobrze",
        "Нет, не подходит к Xbox One",
        "是",
        "はい",
        "لا",
        "नहीं",
    ],
)
def test_other_languages_however_curt(text):
    assert not is_english(text)
