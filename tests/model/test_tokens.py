import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from model.pretrained import MINILM
from model.text import tokens
from model.text.tokens import WordTokenizer

PIECES = st.sampled_from(["PS4", "it's", "The", "unzippable", " ", "  ", "\n", "[PAD]", "\u0301"])


@pytest.fixture(scope="module")
def library():
    return Tokenizer.from_file(str(MINILM.fetch("tokenizer.json")))


@pytest.fixture(scope="module")
def ours(library):
    return WordTokenizer(library)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(text=st.lists(PIECES | st.text(max_size=6)).map("".join))
@example(text="x" * 200 + " 12.5lbs, caf\u00e9")
def test_a_word_at_a_time_gives_the_librarys_tokens(library, ours, text):
    whole = library.encode(text, add_special_tokens=False)
    assert (ours.ids(text), ours.offsets(text)) == (whole.ids, whole.offsets)


def test_the_words_it_remembers_are_bounded_in_number_and_size(monkeypatch):
    monkeypatch.setattr(tokens, "_MOST_WORDS", 10)
    lengths = tokens._Remembered(len)
    assert [lengths["x" * n] for n in range(100)] == list(range(100))
    assert len(lengths) <= 10
    assert max(map(len, lengths)) < 50
