"""An image or a video file, with its review and its annotation."""

import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Self

from pages._ui.camera.review_state import RegionReview
from prlib.jobs import Job
from prlib.locales import Language, Message
from prlib.vision import DetectorSettings
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.effects import Effect
from prlib.vision.region_review import Box, Region, RegionEdits, get_hidden_boxes
from prlib.vision.regions import convert_user_boxes
from prlib.vision.scene import Look
from prlib.vision.still_image import StillImage
from prlib.vision.video.media import read_media

if TYPE_CHECKING:
    from prlib.vision.gallery.core import Gallery, Person
    from prlib.vision.video import AnnotatedVideo


class AnnotationInputs(NamedTuple):
    """The identity of a video's annotation. A change of language does not invalidate it.

    Attributes:
        settings: The detector's settings.
        effect: The effect applied to each face.
        boxes: Whether boxes and labels are drawn.
        people: The people to identify. Empty under an anonymising effect.
        edits: The user's regions. Empty unless the effect is anonymising.
        cascade: The user's cascade, if its boxes are drawn beside OpenCV's.
    """

    settings: DetectorSettings
    effect: Effect
    boxes: bool
    people: tuple[Person, ...]
    edits: RegionEdits
    cascade: HaarCascade | None


@dataclass(eq=False)
class MediaSource:
    """What the page shows while the camera is off.

    Attributes:
        still_image: The image, or the first frame of the video.
        video_data: The contents of the video file, or None for an image.
        annotation_job: The latest annotation of the video. Its inputs are `AnnotationInputs`.
        review: The user's corrections to the anonymised regions.
        id: Identifies the source to the browser.
    """

    still_image: StillImage = field(default_factory=StillImage.from_sample)
    video_data: bytes | None = None
    annotation_job: Job[AnnotatedVideo] | None = None
    review: RegionReview = field(default_factory=RegionReview)
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    _previous_job: Job[AnnotatedVideo] | None = None

    @classmethod
    def from_file(cls, file_name: str, data: bytes) -> Self:
        """Decode an image, or the first frame of a video.

        Raises:
            InputError: If `data` cannot be decoded or exceeds a limit.
        """
        media = read_media(file_name, data)
        if media.is_video:
            return cls(StillImage(media.image, "video_file", file_name), data)
        return cls(StillImage(media.image, "image_file", file_name))

    @property
    def is_video(self) -> bool:
        """Whether the source is a video file."""
        return self.video_data is not None

    @property
    def completed_job(self) -> Job[AnnotatedVideo] | None:
        """The latest annotation that has a result."""
        job = self.annotation_job
        return job if job and job.status == "completed" else self._previous_job

    def get_edited_boxes(self) -> tuple[tuple[Box, ...], tuple[Box, ...]]:
        """Return the `added_boxes` and `removed_boxes` of an experiment on `still_image`."""
        edits = self.get_still_edits()
        height, width = self.still_image.pixels.shape[:2]
        tracked_boxes = [
            (x, y, box_width, box_height)
            for x, y, box_width, box_height in self.still_image.tracked_faces.boxes.tolist()
            if -box_width < x < width and -box_height < y < height
        ]
        added_boxes = (*tracked_boxes, *(region.box for region in edits.added))
        return added_boxes, tuple(region.box for region in edits.removed)

    def restore_edited_boxes(
        self, added_boxes: tuple[Box, ...], removed_boxes: tuple[Box, ...]
    ) -> None:
        """Apply the boxes of an experiment on `still_image` as one edit, which can be undone.

        Raises:
            InputError: If a box lies outside the image.
        """
        boxes = added_boxes + removed_boxes
        if boxes and not self.is_video and (added_boxes, removed_boxes) != self.get_edited_boxes():
            convert_user_boxes(boxes, self.still_image.pixels.shape)
            added = tuple(Region(0, box) for box in added_boxes)
            removed = tuple(Region(0, box) for box in removed_boxes)
            self.review.history.append(RegionEdits(added, removed))

    def get_still_edits(self) -> RegionEdits:
        """Return the edits of `still_image`. A video's first frame hides what the video hides."""
        if not self.is_video:
            return self.review.edits
        video = self.completed_job.result if self.completed_job else None
        if video is None or not self.review.edits.added:
            return RegionEdits()
        height, width = self.still_image.pixels.shape[:2]
        regions = []
        for box in get_hidden_boxes(video.hidden_regions, 0):
            x, y, box_width, box_height = (round(value / video.scale) for value in box)
            if -box_width < x < width and -box_height < y < height:
                regions.append(Region(0, (x, y, max(box_width, 1), max(box_height, 1))))
        return RegionEdits(added=tuple(regions))

    def start_annotation(
        self, inputs: AnnotationInputs, language: Language, gallery: Gallery | None
    ) -> None:
        """Start to annotate the video, unless a running or completed job has the same inputs.

        Args:
            inputs: The parameters of the annotation.
            language: The language of the labels.
            gallery: The gallery of ``inputs.people``. It must not be edited afterwards.
        """
        data, current_job = self.video_data, self.annotation_job
        is_running = current_job and current_job.is_running and current_job.inputs == inputs
        if data is None or is_running:
            return
        self.cancel_annotation()
        completed_job = self._previous_job = self.completed_job
        if completed_job and completed_job.inputs == inputs:
            self.annotation_job = completed_job
            return
        previous_video = completed_job.result if completed_job else None

        def annotate(job: Job[AnnotatedVideo]) -> AnnotatedVideo:
            def report_progress(fraction: float) -> None:
                job.report_progress(fraction, Message("camera.video.progress", fraction=fraction))

            report_progress(0)
            from prlib.vision.video import VideoRegion, annotate_video  # Loads pandas.

            return annotate_video(
                data,
                inputs.settings,
                Look(inputs.effect, inputs.boxes, language),
                gallery,
                report_progress,
                added_regions=[VideoRegion(*region) for region in inputs.edits.added],
                removed_regions=[VideoRegion(*region) for region in inputs.edits.removed],
                previous=previous_video,
                cascade=inputs.cascade,
            )

        self.annotation_job = Job(annotate, inputs)

    def cancel_annotation(self) -> None:
        """Cancel the annotation, if it is running."""
        if self.annotation_job:
            self.annotation_job.cancel()

    def get_byte_count(self) -> int:
        """Return the size of the image, the video file and the annotated videos."""
        byte_count = self.still_image.pixels.nbytes + len(self.video_data or b"")
        for job in {self.annotation_job, self._previous_job}:
            if job and (video := job.result):
                tables = (video.tracks, video.hidden_regions)
                byte_count += len(video.mp4) + sum(table.memory_usage().sum() for table in tables)
        return int(byte_count)
