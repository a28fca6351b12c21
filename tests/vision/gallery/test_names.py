from hypothesis import given
from hypothesis import strategies as st

from prlib.errors import InputError
from prlib.vision.gallery.names import MAX_NAME_LENGTH, normalise_name


@given(st.text(max_size=MAX_NAME_LENGTH + 5))
def test_accepted_name_is_valid_and_normalisation_is_idempotent(text):
    try:
        name = normalise_name(text)
    except InputError:
        return
    assert 0 < len(name) <= MAX_NAME_LENGTH
    assert normalise_name(name.encode().decode()) == name


def test_accents_are_composed_and_whitespace_is_collapsed():
    assert normalise_name(" Zoe\u0308\u3000 B\n") == "Zoë B"
