"""Generation of the Python code that trains, runs and scores the user's cascade."""

from collections.abc import Sequence
from typing import NamedTuple

from prlib.vision import CameraExperiment
from prlib.vision.training.settings import TrainingRun

CASCADE_FILE_NAME = "cascade.xml"


class FileNames(NamedTuple):
    """The files that a script reads. The defaults stand in for names that are not known.

    Attributes:
        positives: The patches.
        face_set: The import statements and the expression that load the face set.
        backgrounds: The background photos.
        cascade: An uploaded cascade.
        annotated_photos: The photos with true boxes.
    """

    positives: str = "object.zip"
    face_set: tuple[Sequence[str], str] = (
        ("from prlib.datasets import load_faces",),
        'load_faces("faces.zip")',
    )
    backgrounds: str = "background.zip"
    cascade: str = CASCADE_FILE_NAME
    annotated_photos: str = "photos.zip"


class CodeFragment(NamedTuple):
    """Import statements, and the lines that need them."""

    imports: list[str]
    lines: list[str]


def generate_cascade_code(
    experiment: CameraExperiment, settings_call: str, file_names: FileNames
) -> CodeFragment:
    """Define `cascade` by training it with the expression `settings_call`, or by reading it."""
    if run := experiment.training:
        return _generate_training_code(run, settings_call, file_names)
    return CodeFragment(
        ["from pathlib import Path", "from prlib.vision import read_cascade"],
        [f"cascade = read_cascade(Path({file_names.cascade!r}).read_bytes())"],
    )


def generate_scoring_code(experiment: CameraExperiment, file_names: FileNames) -> CodeFragment:
    """Print the score of each detector that `experiment` has one for, under `settings`."""
    expressions = {
        "custom": "CascadeDetector(cascade, settings)",
        "opencv": "CascadeDetector(load_cascade(settings.cascade), settings)",
        "prlib": "FaceDetector(settings)",
    }
    return CodeFragment(
        [
            "from prlib.vision import CascadeDetector",
            "from prlib.vision import FaceDetector",
            "from prlib.vision.detection.haar_cascade import load_cascade",
            "from prlib.vision.scoring.annotated_photos import load_annotated_photos",
            "from prlib.vision.scoring.detector_score import score_detector",
        ],
        [
            f"photos = load_annotated_photos({file_names.annotated_photos!r})",
            *(
                f"print(score_detector({expressions[score.detector]}, photos).summary)"
                for score in experiment.scores
            ),
        ],
    )


def _generate_training_code(
    run: TrainingRun, settings_call: str, file_names: FileNames
) -> CodeFragment:
    imports = [
        "from pathlib import Path",
        "from prlib.vision import TrainingSettings",
        "from prlib.vision import train_cascade",
    ]
    arguments = ["positives", "backgrounds", "training_settings"]
    match run.positive_source:
        case "generated":
            imports.append("from prlib.vision.training.positives import generate_face_patches")
            lines = ["positives = generate_face_patches()"]
        case "face_set":
            imports.append("from prlib.vision.training.positives import crop_face_patches")
            imports += file_names.face_set[0]
            lines = [f"positives = crop_face_patches({file_names.face_set[1]}.images)"]
        case _:
            imports.append("from prlib.vision.training.sample_files import load_patches")
            lines = [
                f"patches = load_patches({file_names.positives!r})",
                "positives = patches.positives",
            ]
            arguments.append("negatives=patches.negatives")
    if run.background_source == "generated":
        lines.append("backgrounds = None  # They are generated.")
    else:
        imports.append("from prlib.vision.training.sample_files import load_backgrounds")
        lines.append(f"backgrounds = load_backgrounds({file_names.backgrounds!r}).images")
    lines += [
        f"training_settings = {settings_call}",
        f"cascade = train_cascade({', '.join(arguments)})",
        f'Path({CASCADE_FILE_NAME!r}).write_text(cascade.to_xml(), encoding="utf-8")',
    ]
    return CodeFragment(imports, lines)
