from types import SimpleNamespace

import pytest

from prlib.vision import Detections
from prlib.vision.gallery.identity_voting import (
    MAX_MATCHES_PER_FRAME,
    IdentityVotes,
    TrackIdentifier,
)


class StubGallery:
    """Names each face after its x coordinate, and records the number of faces in each call."""

    def __init__(self):
        self.people = object()
        self.batch_sizes = []

    def match(self, frame, boxes, angles):
        self.batch_sizes.append(len(boxes))
        return [SimpleNamespace(name=str(box[0]), score=box[2] / 100) for box in boxes]


def make_detections(x_coordinates, ids=None):
    return Detections([(x, 0, 50, 50) for x in x_coordinates], ids)


@pytest.mark.parametrize(
    ("vote_sequence", "expected_names"),
    [
        pytest.param("AA-A", "---A", id="three_recent_votes_assign_name"),
        pytest.param("A--A--A--A", "----------", id="sparse_votes_assign_nothing"),
        pytest.param("AAA-B--B-A", "--AAAAAAAA", id="outliers_keep_name"),
        pytest.param("AAABBB", "--AAAB", id="new_majority_replaces_name"),
        pytest.param("AAA" + "-" * 15, "--" + "A" * 15 + "-", id="name_expires_with_history"),
    ],
)
def test_assigned_name_after_each_vote(vote_sequence, expected_names):
    """Each character is a name, or "-" for an unknown person."""
    votes = IdentityVotes()
    assigned_names = ""
    for vote in vote_sequence:
        votes.add_vote(None if vote == "-" else vote, seconds=0)
        assigned_names += votes.name or "-"
    assert assigned_names == expected_names


def test_all_tracks_are_identified_with_bounded_matches_per_frame():
    identifier = TrackIdentifier()
    gallery = StubGallery()
    faces = make_detections(range(10))
    for frame_index in range(25):
        names = identifier.identify_tracks(None, faces, gallery, frame_index / 25)
    assert names == tuple("0123456789")
    assert max(gallery.batch_sizes) == MAX_MATCHES_PER_FRAME


def test_name_follows_track_id_and_resets_on_gallery_edit():
    identifier = TrackIdentifier()
    gallery = StubGallery()
    for _ in range(3):
        identifier.identify_tracks(None, make_detections([1, 2], ids=[7, 8]), gallery, 0)

    moved_faces = make_detections([5, 6], ids=[8, 9])
    assert identifier.identify_tracks(None, moved_faces, gallery, 0) == ("2", None)

    gallery.people = object()
    assert identifier.identify_tracks(None, moved_faces[:1], gallery, 0) == (None,)


def test_name_goes_to_track_with_highest_score():
    identifier = TrackIdentifier(max_matches_per_frame=None)
    gallery = StubGallery()
    faces = Detections([(7, 0, 30, 30), (7, 100, 60, 60), (7, 200, 40, 40)])
    for _ in range(3):
        names = identifier.identify_tracks(None, faces, gallery, 0)
    assert names == (None, "7", None)
