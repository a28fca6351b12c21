"""Stable identities for tracks, by voting over recent gallery matches."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from prlib.vision.detection.detections import Detections
from prlib.vision.gallery.names import remove_duplicate_names

if TYPE_CHECKING:
    from prlib.vision.gallery.core import Gallery, Person

MATCH_INTERVAL_SECONDS = 0.2
"""The minimum time between two matches of a track, once it has `MIN_VOTES` votes."""
MAX_MATCHES_PER_FRAME = 2
MIN_VOTES = 3
VOTE_WINDOW_LENGTH = 5
VOTE_HISTORY_LENGTH = 15


@dataclass
class IdentityVotes:
    """The recent match results of one track, and the identity that they determine.

    A name is assigned when it has `MIN_VOTES` of the last `VOTE_WINDOW_LENGTH` votes. It is removed
    only when another name is assigned, or when it has none of the last `VOTE_HISTORY_LENGTH` votes.
    This hysteresis keeps the name through a turned head or a blurred frame.

    Attributes:
        history: The latest votes, oldest first. None is a vote for an unknown person.
        name: The assigned name, if any.
        score: The score of the latest vote for `name`.
        next_match_time: The timestamp in seconds at which the track is due to be matched again.
    """

    history: deque[str | None] = field(default_factory=lambda: deque(maxlen=VOTE_HISTORY_LENGTH))
    name: str | None = None
    score: float = 0.0
    next_match_time: float = -math.inf

    @property
    def ranking_score(self) -> float:
        """`score`, reduced by the fraction of the recent votes that were not for `name`."""
        recent_votes = list(self.history)[-VOTE_WINDOW_LENGTH:]
        return self.score * recent_votes.count(self.name) / VOTE_WINDOW_LENGTH

    def add_vote(self, name: str | None, seconds: float, score: float = 0.0) -> None:
        """Record a match result and update the assigned name.

        Args:
            name: The matched name, or None for an unknown person.
            seconds: The timestamp of the matched frame.
            score: The score of the match.
        """
        self.history.append(name)
        interval = MATCH_INTERVAL_SECONDS if len(self.history) >= MIN_VOTES else 0
        self.next_match_time = seconds + interval

        recent_votes = list(self.history)[-VOTE_WINDOW_LENGTH:]
        if name is not None and recent_votes.count(name) >= MIN_VOTES:
            self.name = name
        elif self.name not in self.history:
            self.name = None
        if name == self.name:
            self.score = score


class TrackIdentifier:
    """Identifies the tracks of one stream. All votes are discarded when the gallery is edited.

    Args:
        max_matches_per_frame: Bounds the time per frame. None for no limit.
    """

    def __init__(self, max_matches_per_frame: int | None = MAX_MATCHES_PER_FRAME) -> None:
        self._max_matches_per_frame = max_matches_per_frame
        self._votes_by_track: dict[int, IdentityVotes] = {}
        self._gallery_people: tuple[Person, ...] | None = None

    def identify_tracks(
        self, frame: np.ndarray, faces: Detections, gallery: Gallery, seconds: float
    ) -> tuple[str | None, ...]:
        """Match the most overdue tracks, and return all names.

        Args:
            frame: A grey or BGR `uint8` image.
            faces: The tracked faces in `frame`.
            gallery: The enrolled people.
            seconds: The frame's timestamp.

        Returns:
            A name, or None for an unidentified track, for each of `faces`. Of several tracks with
            one name, only the one with the highest recent score has it.
        """
        if gallery.people is not self._gallery_people:
            self._votes_by_track = {}
            self._gallery_people = gallery.people
        self._votes_by_track = {
            track_id: self._votes_by_track.get(track_id) or IdentityVotes()
            for track_id in faces.ids.tolist()
        }
        track_votes = list(self._votes_by_track.values())

        due_indices = [
            index for index, votes in enumerate(track_votes) if votes.next_match_time <= seconds
        ]
        due_indices.sort(key=lambda index: track_votes[index].next_match_time)
        selected_indices = due_indices[: self._max_matches_per_frame]
        if selected_indices:
            boxes = faces.boxes[selected_indices]
            angles = faces.angles[selected_indices]
            matches = gallery.match(frame, boxes, angles)
            for index, match in zip(selected_indices, matches, strict=True):
                track_votes[index].add_vote(match.name, seconds, match.score)
        names = [votes.name for votes in track_votes]
        return tuple(remove_duplicate_names(names, [votes.ranking_score for votes in track_votes]))
