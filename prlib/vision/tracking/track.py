"""Single-face tracking by template matching, with periodic cascade detections to correct drift."""

import math
from collections.abc import Sequence
from enum import Enum, auto

from prlib.vision.detection.local_scan import RELAXED_SKIPPED_STAGE_COUNT, scan_neighbourhood
from prlib.vision.detection.pose import Pose
from prlib.vision.detection.pyramid import ImagePyramid
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.detection.texture import align_to_symmetry_axis, extract_texture
from prlib.vision.detection.verification import REFINEMENT_DECAY
from prlib.vision.tracking import thresholds
from prlib.vision.tracking.template_matching import (
    TemplateMatch,
    blend_template,
    compute_similarity,
    compute_unoccluded_fraction,
    match_template,
)

TENTATIVE_ID = 0
"""The id of every track that is not yet confirmed."""


class Visibility(Enum):
    """The inferred state of a tracked face, which selects how its templates are updated."""

    CLEAR = auto()
    OCCLUDED = auto()
    TURNING = auto()


class FaceTrack:
    """The pose, velocity and appearance of one face.

    A track has three templates. The reference template is updated only when a cascade verifies the
    face, and is robust to occlusion. The running template is a moving average of recent frames.
    The previous frame's texture follows out-of-plane rotation.

    Args:
        pyramid: The frame in which the face was detected.
        pose: The detected pose.
        confirmation_score: Initial value of the attribute.

    Attributes:
        id: A positive integer once the track is confirmed, and `TENTATIVE_ID` before.
        confirmation_score: Votes in excess of the threshold, accumulated while tentative.
        age_seconds: Time since the track was created.
        is_persistent: Whether the track continues without verification by a cascade.
        pose: The current estimate, or the prediction while the track is lost.
        smoothed_pose: `pose` with jitter removed.
        lost_seconds: Time since the face was last matched, or 0 if it is visible.
    """

    def __init__(self, pyramid: ImagePyramid, pose: Pose, confirmation_score: float) -> None:
        self.id = TENTATIVE_ID
        self.confirmation_score = confirmation_score
        self.age_seconds = 0.0
        self.is_persistent = False
        self.lost_seconds = 0.0
        self._unverified_seconds = 0.0
        self._timeout_seconds = 0.0
        self.reinitialise(pyramid, pose)

    @property
    def is_confirmed(self) -> bool:
        """Whether the track has been assigned an id."""
        return self.id != TENTATIVE_ID

    @property
    def is_lost(self) -> bool:
        """Whether the face was not matched in the latest frame."""
        return self.lost_seconds > 0

    @property
    def is_verified(self) -> bool:
        """Whether the track is visible and was verified recently. Any other may have drifted."""
        is_recent = self._unverified_seconds < thresholds.MAX_VERIFICATION_AGE_SECONDS
        return is_recent and not self.is_lost

    def reinitialise(self, pyramid: ImagePyramid, pose: Pose) -> None:
        """Reset the motion state and the templates from a cascade detection, and keep the id.

        Args:
            pyramid: The current frame.
            pose: The detected pose.
        """
        self.pose = self.smoothed_pose = self._last_clear_pose = pose
        texture = extract_texture(pyramid, pose)
        self._reference_template = self._running_template = self._previous_texture = texture
        self._visibility = Visibility.CLEAR
        self._previous_similarity = 0.0
        self._continuity = 1.0  # Moving average of the similarity between consecutive frames.
        self._velocity = 0j  # Pixels per second, as x + iy.
        self._seconds_since_scan = 0.0
        self._mark_verified(pyramid)

    def scale_coordinates(self, scale_x: float, scale_y: float) -> None:
        """Map the track into a new frame size.

        Args:
            scale_x: New frame width divided by the old width.
            scale_y: New frame height divided by the old height.
        """
        self.pose = self.pose.scale_coordinates(scale_x, scale_y)
        self.smoothed_pose = self._last_clear_pose = self._verified_pose = self.pose
        self._velocity *= scale_x

    def find_match(
        self, pyramid: ImagePyramid, elapsed_seconds: float, occluders: Sequence[Pose] = ()
    ) -> TemplateMatch:
        """Search for the face near its predicted pose, and update the visibility state.

        Args:
            pyramid: The current frame.
            elapsed_seconds: Time since the previous frame.
            occluders: Faces in front of this one, whose pixels are ignored.

        Returns:
            The best match, for `apply_match`.
        """
        predicted_pose = self._predict_pose(elapsed_seconds)
        if self.lost_seconds > thresholds.REFERENCE_SEARCH_DELAY_SECONDS:
            return match_template(pyramid, self._reference_template, predicted_pose, occluders)

        mean_template = (self._running_template + self._reference_template) / 2
        match = match_template(pyramid, mean_template, predicted_pose, occluders)
        running_similarity = compute_similarity(self._running_template, match.texture)
        similarity = max(match.similarity, running_similarity)
        unoccluded_fraction = compute_unoccluded_fraction(self._reference_template, match.texture)

        if similarity >= thresholds.MIN_SIMILARITY_CLEAR_VIEW:
            self._visibility = Visibility.CLEAR
        else:
            turning_match = None
            if unoccluded_fraction < thresholds.MAX_UNOCCLUDED_FRACTION_TURNING and not occluders:
                turning_match = self._match_previous_frame(pyramid, predicted_pose, similarity)
            displacement = match.pose.compute_distance(predicted_pose)
            if turning_match is not None:
                self._visibility = Visibility.TURNING
                match = turning_match
                similarity = turning_match.similarity
            elif self._is_partly_occluded(unoccluded_fraction, similarity, displacement):
                self._visibility = Visibility.OCCLUDED
                similarity = max(similarity, thresholds.MIN_SIMILARITY_TO_RECOVER)

        # The size estimate is less reliable when less of the reference template is visible.
        size_weight = min(0.2 + 1.5 * unoccluded_fraction, 1)
        size = predicted_pose.size + (match.pose.size - predicted_pose.size) * size_weight
        return TemplateMatch(similarity, match.pose._replace(size=size), match.texture)

    def apply_match(self, match: TemplateMatch, elapsed_seconds: float) -> None:
        """Accept a match, or else mark the track as lost and extrapolate its pose.

        Args:
            match: The result of `find_match` for the current frame.
            elapsed_seconds: Time since the previous frame.
        """
        self.age_seconds += elapsed_seconds
        self._seconds_since_scan += elapsed_seconds
        self._unverified_seconds += elapsed_seconds
        # An established track that still matches its reference template does not time out, even
        # if occlusion keeps the cascade from verifying it.
        if self._timeout_seconds == thresholds.UNVERIFIED_TIMEOUT_SECONDS:
            reference_similarity = compute_similarity(self._reference_template, match.texture)
            if reference_similarity > thresholds.MIN_SIMILARITY_TO_SELF_VERIFY:
                self._unverified_seconds = 0.0

        if self.is_lost:
            min_similarity = thresholds.MIN_SIMILARITY_TO_RECOVER
        else:
            min_similarity = max(
                thresholds.MIN_SIMILARITY_TO_CONTINUE,
                thresholds.MIN_SIMILARITY_RATIO_TO_CONTINUE * self._previous_similarity,
            )
        is_timed_out = self._unverified_seconds > self._timeout_seconds and not self.is_persistent
        if match.similarity >= min_similarity and not is_timed_out:
            self._update_motion(match, elapsed_seconds)
            self._update_templates(match, elapsed_seconds)
        else:
            self.pose = self._predict_pose(elapsed_seconds)
            self._velocity *= math.exp(-elapsed_seconds)
            self.lost_seconds += elapsed_seconds

    def verify_if_due(self, pyramid: ImagePyramid, settings: DetectorSettings) -> None:
        """Run the cascade at the track's pose periodically, to correct drift and renew templates.

        Args:
            pyramid: The current frame.
            settings: Selects the cascade and histogram equalisation.
        """
        is_overdue = self._unverified_seconds > thresholds.RELAXED_VERIFICATION_DELAY_SECONDS
        if is_overdue:
            interval_seconds = thresholds.OVERDUE_VERIFICATION_INTERVAL_SECONDS
        else:
            interval_seconds = thresholds.VERIFICATION_INTERVAL_SECONDS
        if self.is_lost or self._seconds_since_scan < interval_seconds:
            return
        self._seconds_since_scan = 0.0
        scan = scan_neighbourhood(pyramid, self.pose, settings.cascade)
        candidate = scan.count_votes()
        if candidate.votes < thresholds.MIN_VERIFICATION_VOTES:
            # The near misses point towards a face from which the track has drifted.
            centre = scan.count_votes(REFINEMENT_DECAY).pose
            scan = scan_neighbourhood(pyramid, centre, settings.cascade, equalise=settings.equalise)
            candidate = scan.count_votes()
        if candidate.votes >= thresholds.MIN_VERIFICATION_VOTES:
            self._correct_drift(align_to_symmetry_axis(pyramid, candidate.pose, iteration_count=1))
            self._mark_verified(pyramid)
        elif is_overdue and (pose := self._find_face_at_verified_pose(pyramid, settings)):
            self.reinitialise(pyramid, pose)
        elif is_overdue and self._passes_relaxed_cascade(pyramid, settings):
            self._unverified_seconds = 0.0

    def compute_reidentification_margin(self, pyramid: ImagePyramid, pose: Pose) -> float:
        """Compare a detected face with the reference template.

        Args:
            pyramid: The current frame.
            pose: The detected pose.

        Returns:
            The similarity minus its threshold, which is positive if the face belongs to this
            track. -1 if the best match does not overlap `pose`.
        """
        match = match_template(pyramid, self._reference_template, pose)
        if not match.pose.is_overlapping(pose):
            return -1
        is_near = pose.is_overlapping(self.pose) or pose.is_overlapping(self._last_clear_pose)
        if is_near and self._visibility is Visibility.TURNING:
            # The lighting may have changed while the face was turned away.
            min_similarity = thresholds.MIN_SIMILARITY_TO_CONTINUE
        elif is_near and pyramid.contains_centre(self.pose):
            min_similarity = thresholds.MIN_SIMILARITY_TO_RECOVER
        else:
            min_similarity = thresholds.MIN_SIMILARITY_TO_REIDENTIFY
        return match.similarity - min_similarity

    def smooth_pose(self) -> None:
        """Update `smoothed_pose`, attenuating jitter without delaying larger movements."""
        difference = _compute_pose_difference(self.smoothed_pose, self.pose)
        weight = min((difference / thresholds.JITTER_SCALE) ** 2, 1)
        self.smoothed_pose = self.smoothed_pose.interpolate_to(self.pose, weight)

    def _predict_pose(self, elapsed_seconds: float) -> Pose:
        shift = self._velocity * elapsed_seconds
        return self.pose._replace(x=self.pose.x + shift.real, y=self.pose.y + shift.imag)

    def _is_partly_occluded(
        self, unoccluded_fraction: float, similarity: float, displacement: float
    ) -> bool:
        """Return whether enough of the face is unchanged to attribute a poor match to occlusion."""
        return unoccluded_fraction > max(
            thresholds.MIN_UNOCCLUDED_FRACTION,
            thresholds.MIN_UNOCCLUDED_TO_SIMILARITY_RATIO * similarity,
            thresholds.MIN_SIMILARITY_RATIO_TO_CONTINUE * self._previous_similarity,
            displacement,
        )

    def _match_previous_frame(
        self, pyramid: ImagePyramid, predicted_pose: Pose, best_similarity: float
    ) -> TemplateMatch | None:
        """Match the previous frame's texture, or return None unless it exceeds `best_similarity`.

        This requires a gradual change in appearance, which distinguishes rotation from occlusion.
        """
        if self._visibility is Visibility.OCCLUDED:
            is_gradual = self._continuity > thresholds.MIN_SIMILARITY_CLEAR_VIEW
        else:
            is_gradual = self._continuity > thresholds.MIN_SIMILARITY_TO_RECOVER
        margin = -thresholds.TURNING_BORDER_MARGIN * predicted_pose.size
        if self.is_lost or not is_gradual or not pyramid.contains_centre(predicted_pose, margin):
            return None
        match = match_template(pyramid, self._previous_texture, predicted_pose)
        min_similarity = max(best_similarity, thresholds.MIN_SIMILARITY_TO_CONTINUE)
        return match if match.similarity > min_similarity else None

    def _update_motion(self, match: TemplateMatch, elapsed_seconds: float) -> None:
        if not self.is_lost:
            shift = complex(match.pose.x - self.pose.x, match.pose.y - self.pose.y)
            weight = _compute_ema_weight(elapsed_seconds, thresholds.VELOCITY_TIME_CONSTANT_SECONDS)
            confidence = min(match.similarity / thresholds.MIN_SIMILARITY_CLEAR_VIEW, 1) ** 2
            self._velocity += (shift / elapsed_seconds - self._velocity) * weight * confidence
        if self._visibility is Visibility.CLEAR:
            self._last_clear_pose = match.pose
        self.pose = match.pose
        self.lost_seconds = 0.0

    def _update_templates(self, match: TemplateMatch, elapsed_seconds: float) -> None:
        frame_similarity = compute_similarity(self._previous_texture, match.texture)
        weight = _compute_ema_weight(elapsed_seconds, thresholds.CONTINUITY_TIME_CONSTANT_SECONDS)
        self._continuity += (frame_similarity - self._continuity) * weight
        self._previous_texture = match.texture
        self._previous_similarity = match.similarity
        if self._visibility is Visibility.TURNING:
            self._running_template = (self._running_template + match.texture) / 2
        elif self._visibility is Visibility.CLEAR:
            weight = _compute_ema_weight(elapsed_seconds, thresholds.TEMPLATE_TIME_CONSTANT_SECONDS)
            self._running_template = blend_template(self._running_template, match.texture, weight)

    def _correct_drift(self, detected_pose: Pose) -> None:
        # Cascade detections jitter, so a small difference gets a small weight.
        difference = _compute_pose_difference(self.pose, detected_pose)
        weight = min(
            (difference / thresholds.DRIFT_CORRECTION_SCALE) ** 2,
            thresholds.MAX_DRIFT_CORRECTION_WEIGHT,
        )
        self.pose = self.pose.interpolate_to(detected_pose, weight)

    def _mark_verified(self, pyramid: ImagePyramid) -> None:
        """Renew the templates from the current pose, and reset and extend the timeout."""
        self._verified_pose = self.pose
        texture = extract_texture(pyramid, self.pose)
        unoccluded_fraction = compute_unoccluded_fraction(self._reference_template, texture)
        if (
            self._visibility is Visibility.OCCLUDED
            or unoccluded_fraction > thresholds.MIN_UNOCCLUDED_FRACTION_MASKED_UPDATE
        ):
            # The cascade also accepts partly occluded faces, so update only the pixels that agree
            # with the reference template.
            self._reference_template = blend_template(self._reference_template, texture, 0.5)
            self._running_template = self._reference_template
        else:
            self._reference_template = (self._reference_template + texture) / 2
            self._running_template = texture
        self._timeout_seconds = min(
            self._timeout_seconds + thresholds.UNVERIFIED_TIMEOUT_INCREMENT_SECONDS,
            thresholds.UNVERIFIED_TIMEOUT_SECONDS,
        )
        self.lost_seconds = 0.0
        self._unverified_seconds = 0.0

    def _find_face_at_verified_pose(
        self, pyramid: ImagePyramid, settings: DetectorSettings
    ) -> Pose | None:
        """Search where the face was last verified, in case the track has followed an occluder."""
        scan = scan_neighbourhood(pyramid, self._verified_pose, settings.cascade)
        votes, pose = scan.count_votes()
        if votes < thresholds.MIN_VERIFICATION_VOTES:
            return None
        return pose if self.compute_reidentification_margin(pyramid, pose) > 0 else None

    def _passes_relaxed_cascade(self, pyramid: ImagePyramid, settings: DetectorSettings) -> bool:
        """Return whether the relaxed cascade, or the profile cascade in either direction, fires."""
        frontal = scan_neighbourhood(
            pyramid, self.pose, settings.cascade, skipped_stage_count=RELAXED_SKIPPED_STAGE_COUNT
        )
        if frontal.sum_votes() >= thresholds.MIN_RELAXED_VERIFICATION_VOTES:
            return True
        for mirror in (False, True):
            profile = scan_neighbourhood(pyramid, self.pose, "profile", mirror=mirror)
            if profile.sum_votes() >= thresholds.MIN_VERIFICATION_VOTES:
                return True
        return False


def _compute_ema_weight(elapsed_seconds: float, time_constant_seconds: float) -> float:
    """Return the weight of a new sample in an exponential moving average."""
    return 1 - math.exp(-elapsed_seconds / time_constant_seconds)


def _compute_pose_difference(first: Pose, second: Pose) -> float:
    """Approximate the displacement of a point on the face, in units of the face size."""
    log_scale = math.log(first.size / second.size)
    radians = math.radians(first.angle - second.angle)
    return first.compute_distance(second) + math.hypot(log_scale, radians) / 2
