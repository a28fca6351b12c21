"""The photos with true boxes, and the detectors' scores on them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, get_args

from pages._ui.camera.training.samples import Upload
from pages._ui.server.transfers import UploadedFile
from prlib.jobs import Job
from prlib.locales import Message
from prlib.vision import CameraExperiment, DetectorSettings, FaceDetector
from prlib.vision.detection.cascade_detector import CascadeDetector
from prlib.vision.detection.haar_cascade import HaarCascade, load_cascade
from prlib.vision.scoring.summary import DetectorName, SavedScore

if TYPE_CHECKING:
    from prlib.vision.scoring.annotated_photos import AnnotatedPhotos
    from prlib.vision.scoring.detector_score import DetectorScore

type Scores = dict[str, DetectorScore]


class _RestoredScores(NamedTuple):
    cascade: HaarCascade | None
    settings: DetectorSettings
    scores: tuple[SavedScore, ...]


@dataclass
class ScoringState:
    """Scores are returned only for the cascade, the settings and the photos that produced them.

    Attributes:
        photos: The uploaded photos with their true boxes.
        gallery_detector: The detector whose misses and false boxes are shown.
    """

    photos: Upload[AnnotatedPhotos] = field(default_factory=Upload)
    gallery_detector: str = "custom"
    _job: Job[Scores] | None = None
    _restored: _RestoredScores | None = None

    def load_photos(self, files: list[UploadedFile]) -> None:
        """Start to read photos and the CSV file of their boxes."""
        from prlib.vision.scoring.annotated_photos import load_annotated_photos

        self.photos.start_loading(files, load_annotated_photos)

    def get_job(
        self, cascade: HaarCascade | None, settings: DetectorSettings
    ) -> Job[Scores] | None:
        """Return the job for these inputs and the current photos, in any status, if it exists."""
        job, photos = self._job, self.photos.loaded
        return job if job and photos and job.inputs == (cascade, settings, photos) else None

    def get_scores(self, cascade: HaarCascade | None, settings: DetectorSettings) -> Scores:
        """Return the completed scores by detector, the user's cascade first."""
        job = self.get_job(cascade, settings)
        return (job and job.result) or {}

    def get_saved_scores(
        self, cascade: HaarCascade | None, settings: DetectorSettings
    ) -> tuple[SavedScore, ...]:
        """Return the numbers for the experiment: the computed ones, or else an opened file's."""
        if scores := self.get_scores(cascade, settings):
            return tuple(
                SavedScore(name, scores[name].summary)
                for name in get_args(DetectorName)
                if name in scores
            )
        restored = self._restored
        return restored.scores if restored and restored[:2] == (cascade, settings) else ()

    def start_scoring(self, cascade: HaarCascade | None, settings: DetectorSettings) -> None:
        """Score `cascade`, OpenCV's cascade and prlib's detector on the photos, if any."""
        from prlib.vision.scoring.detector_score import score_detector

        if (photos := self.photos.loaded) is None:
            return

        def score_detectors(job: Job[Scores]) -> Scores:
            detectors: dict[str, CascadeDetector | FaceDetector] = {}
            if cascade:
                detectors["custom"] = CascadeDetector(cascade, settings)
            detectors["opencv"] = CascadeDetector(load_cascade(settings.cascade), settings)
            if not settings.plain:
                detectors["prlib"] = FaceDetector(settings)
            scores: Scores = {}

            def report_progress(fraction: float, _: object) -> None:
                total_fraction = (len(scores) + fraction) / len(detectors)
                message = Message("camera.scoring.progress", fraction=total_fraction)
                job.report_progress(total_fraction, message)

            for name, detector in detectors.items():
                scores[name] = score_detector(detector, photos.content, report_progress)
            return scores

        if self._job:
            self._job.cancel()
        self._job = Job(score_detectors, (cascade, settings, photos))

    def restore_scores(self, experiment: CameraExperiment, cascade: HaarCascade | None) -> None:
        """Keep the numbers of an opened experiment, whose cascade is `cascade`."""
        self._restored = _RestoredScores(cascade, experiment.settings, experiment.scores)

    def replace_cascade(self, old_cascade: HaarCascade, equal_cascade: HaarCascade) -> None:
        """Attribute the restored scores of `old_cascade` to a cascade with the same stages."""
        if self._restored and self._restored.cascade is old_cascade:
            self._restored = self._restored._replace(cascade=equal_cascade)

    def get_byte_count(self) -> int:
        """Return the size of the photos."""
        photos = self.photos.loaded
        return sum(image.nbytes for image in photos.content.images) if photos else 0

    def close(self) -> None:
        """Cancel the jobs."""
        self.photos.cancel_loading()
        if self._job:
            self._job.cancel()
