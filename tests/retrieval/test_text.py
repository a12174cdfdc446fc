import pytest

from retrieval.markup import plain_text
from retrieval.splitting import MAX_SENTENCE_CHARACTERS, split_sentences


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("<p>One</p><P>Two<br/>Three</P>", "One\nTwo\nThree"),
        ('See <a href="x?a=1&amp;b=2">this</a>&#8226 5&amp;quot;', 'See this• 5"'),
        ("<style>p {}</style><!-- x -->Soft<script type='a'>if (a<b) go()</script>", "Soft"),
        ("&lt;b&gt;Bold&lt;/b&gt;\x1b", "Bold"),
        ("\x1b[32mNo\xa0break\x1b[0m", "No break"),
    ],
)
def test_markup_is_removed(marked, plain):
    assert plain_text(marked) == plain


@pytest.mark.parametrize(
    "text", ["<5 lbs and >2", "if a <b and c> d", "Type <model number>", "x?a=1&copy=2", "R&D  <3"]
)
def test_text_that_only_looks_like_markup_is_kept(text):
    assert plain_text(text) == text


@pytest.mark.parametrize(
    "sentences",
    [
        ["It weighs 2.5 lbs. and is approx. 3 in. wide.", "Made in the U.S. by hand!", "ok?"],
        ["It holds 20 lbs.", "That is plenty."],
        ['He said "wow."', "Then left."],
        ["Works with MP3 players", "WIRED HEADSET - Not just for games"],
    ],
)
def test_sentences_part_where_a_reader_would(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_lost_spaces_and_bullets_part_sentences():
    text = "Has a mute button.The EQ adapts• Folds flat\n- See shop.example.com"
    expected = ["Has a mute button.", "The EQ adapts", "Folds flat", "See shop.example.com"]
    assert split_sentences(text) == expected


@pytest.mark.parametrize("separator", [", ", ",", " ", ""])
def test_a_run_on_list_is_cut_short_and_loses_nothing(separator):
    models = [f"M{number}x" for number in range(1000, 1400)]
    pieces = split_sentences(separator.join(models))
    assert max(map(len, pieces)) <= MAX_SENTENCE_CHARACTERS
    assert "".join(pieces).replace(" ", "") == separator.strip().join(models)
    assert not separator or all(any(model in piece for piece in pieces) for model in models)
