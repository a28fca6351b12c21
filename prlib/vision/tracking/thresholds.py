"""The empirically tuned thresholds and time constants of a single `FaceTrack`."""

# Template similarity, in [0, 1].
MIN_SIMILARITY_TO_CONTINUE = 0.14
"""A visible track is lost below this."""
MIN_SIMILARITY_RATIO_TO_CONTINUE = 0.25
"""A visible track is also lost below this fraction of its similarity in the previous frame."""
MIN_SIMILARITY_TO_SELF_VERIFY = 0.22
"""Above this similarity to the reference template, an established track needs no cascade."""
MIN_SIMILARITY_TO_RECOVER = 0.28
"""Recovers a lost track near its predicted pose."""
MIN_SIMILARITY_TO_REIDENTIFY = 0.4
"""Recovers a lost track anywhere else in the frame."""
MIN_SIMILARITY_CLEAR_VIEW = 0.5
"""From this similarity, the face is considered neither occluded nor turning."""

# Unoccluded fraction of the face, in [0, 1].
MIN_UNOCCLUDED_FRACTION = 0.1
"""The smallest visible part by which an occluded face can be tracked."""
MAX_UNOCCLUDED_FRACTION_TURNING = 1.2 * MIN_UNOCCLUDED_FRACTION
"""Below this, a change in appearance may be due to out-of-plane rotation instead of occlusion."""
MIN_UNOCCLUDED_FRACTION_MASKED_UPDATE = 2 * MIN_UNOCCLUDED_FRACTION
"""Above this, pixels that differ from the reference template are treated as an occluder."""
MIN_UNOCCLUDED_TO_SIMILARITY_RATIO = 0.7
"""Under occlusion, the unoccluded fraction accounts for at least this part of the similarity."""

# Verification by the cascade.
VERIFICATION_INTERVAL_SECONDS = 0.19
"""Minimum time between two cascade scans of a track."""
MAX_VERIFICATION_AGE_SECONDS = 0.3
"""A track counts as verified for this long after a successful verification."""
RELAXED_VERIFICATION_DELAY_SECONDS = 0.8
"""Time without verification after which the relaxed and profile cascades are also tried."""
OVERDUE_VERIFICATION_INTERVAL_SECONDS = 0.07
"""Minimum time between two scans after that delay, when the track may be following an occluder."""
UNVERIFIED_TIMEOUT_INCREMENT_SECONDS = 0.8
"""Each verification extends a track's timeout by this, up to `UNVERIFIED_TIMEOUT_SECONDS`."""
UNVERIFIED_TIMEOUT_SECONDS = 4.0
"""Maximum time for which template matching continues a track without verification."""
MIN_VERIFICATION_VOTES = 2
"""Accepted windows that the frontal or the profile cascade needs to verify a track."""
MIN_RELAXED_VERIFICATION_VOTES = 4
"""Accepted windows that the relaxed cascade needs to verify a track."""

# Pose filtering. Pose differences are in units of the face size.
DRIFT_CORRECTION_SCALE = 0.15
"""The weight of a cascade's pose is its squared difference from the track's, in this unit."""
MAX_DRIFT_CORRECTION_WEIGHT = 0.4
"""Upper bound on that weight."""
JITTER_SCALE = 0.06
"""Pose changes smaller than this are attenuated in the smoothed pose."""
TURNING_BORDER_MARGIN = 0.3
"""Frame-to-frame tracking is disabled for a face whose centre is this close to the frame border."""

# Temporal filtering.
REFERENCE_SEARCH_DELAY_SECONDS = 0.3
"""A track that is lost for longer than this is searched for with the reference template only."""
VELOCITY_TIME_CONSTANT_SECONDS = 0.06
CONTINUITY_TIME_CONSTANT_SECONDS = 0.06
TEMPLATE_TIME_CONSTANT_SECONDS = 0.12
