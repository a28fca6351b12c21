"""How the user's selections apply to different face sets."""

from dataclasses import replace

import numpy as np
import pytest

from pages._ui.faces.user_settings import UserSettings
from tests.support.face_sets import make_face_set

SMALL_FACES = make_face_set((3, 3))
LARGE_FACES = make_face_set((12, 12))
PREDEFINED_FACES = replace(LARGE_FACES, is_train=np.arange(24) % 2 == 0)


def get_split_settings(settings, faces):
    """Return the protocol and the training size on `faces`, and the substitution notices."""
    experiment = settings.create_experiment(faces)
    notices = settings.describe_substitutions(experiment)
    return experiment.protocol, experiment.train_per_person, notices


def test_unedited_split_follows_face_set():
    settings = UserSettings().replace_field("seed", 3)
    assert get_split_settings(settings, SMALL_FACES) == ("random", 2, [])
    assert get_split_settings(settings, PREDEFINED_FACES) == ("folders", 5, [])


@pytest.mark.parametrize("protocol", ["random", "first", "kfold", "leave_one_out"])
@pytest.mark.parametrize("faces", [SMALL_FACES, LARGE_FACES, PREDEFINED_FACES])
def test_selected_split_is_kept_on_every_face_set(protocol, faces):
    settings = UserSettings().replace_field("protocol", protocol)
    settings = settings.replace_field("train_per_person", 1)
    assert get_split_settings(settings, faces) == (protocol, 1, [])


def test_unavailable_selections_are_substituted_with_notices():
    settings = UserSettings().replace_field("protocol", "folders")
    settings = settings.replace_field("train_per_person", 7)
    protocol, training_size, notices = get_split_settings(settings, SMALL_FACES)
    assert (protocol, training_size) == ("random", 2)
    assert "no predefined split, so the protocol is Repeated random" in notices[0]
    assert "uses 2 instead of 7" in notices[1]
    assert get_split_settings(settings, PREDEFINED_FACES) == ("folders", 7, [])


def test_parameter_reset_to_default_leaves_no_setting():
    settings = UserSettings().replace_parameter("tptsr", "n_neighbors", 10)
    assert len(settings.selected.settings) == 1
    assert settings.replace_parameter("tptsr", "n_neighbors", None) == UserSettings()
