import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prlib.vision.effects.text import render_text_mask

SPECIAL_CHARACTERS = "a 张م<&>'\"😀\u200d\ufffe\uffff\U0010fffd"


@pytest.mark.parametrize("names", [("张三", "李四"), ("Иван", "Олег"), ("さくら", "ひかり")])
def test_non_latin_names_render_as_distinct_glyphs(names):
    first_mask, second_mask = (render_text_mask(name, 24) for name in names)
    assert min(first_mask.max(), second_mask.max()) > 200
    assert not np.array_equal(first_mask, second_mask)


def test_arabic_letters_are_joined():
    isolated_letter = render_text_mask("ع", 24)
    if np.array_equal(render_text_mask("م", 24), isolated_letter):
        pytest.skip("No installed font covers Arabic")
    word = render_text_mask("ععع", 24)
    assert word.shape[1] < 2.8 * isolated_letter.shape[1]
    assert word.any(axis=0).all()


def test_composed_and_decomposed_accents_render_identically():
    assert np.array_equal(render_text_mask("Zo\u00eb", 20), render_text_mask("Zoe\u0308", 20))


@given(st.text(st.sampled_from(SPECIAL_CHARACTERS), min_size=1, max_size=6))
def test_special_characters_render_at_line_height(text):
    assert render_text_mask(text, 16).shape[0] == 24
