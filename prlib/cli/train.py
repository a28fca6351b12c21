"""``prlib train``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from prlib.cli.data_loading import load_face_set, print_face_set
from prlib.cli.options import DIRECTORY, EXISTING_FILE, EXISTING_PATH, language_option
from prlib.cli.step_progress import print_notes, show_step_progress
from prlib.errors import InputError
from prlib.locales import Language, translate

if TYPE_CHECKING:
    import numpy as np

    from prlib.vision import CameraExperiment
    from prlib.vision.training.records import TrainedCascade
    from prlib.vision.training.settings import PositiveSource


@click.command("train")
@click.argument("positives_path", metavar="[POSITIVES]", type=EXISTING_PATH, required=False)
@click.option(
    "--backgrounds",
    "backgrounds_path",
    type=EXISTING_PATH,
    help="Photos without the object. By default, backgrounds are generated.",
)
@click.option(
    "--face-set",
    "is_face_set",
    is_flag=True,
    help="POSITIVES is a face set such as ORL, whose faces are cropped.",
)
@click.option(
    "--out",
    "output_directory",
    type=DIRECTORY,
    required=True,
    help="Directory for cascade.xml and experiment.json.",
)
@click.option(
    "--experiment",
    "experiment_path",
    type=EXISTING_FILE,
    help="Take the settings from this report or experiment.json.",
)
@click.option("--variant", type=click.Choice(["gentle", "discrete"]), help="The kind of AdaBoost.")
@click.option("--stages", "max_stage_count", type=int, help="Limit on the number of stages.")
@click.option("--rounds", "max_round_count", type=int, help="Limit on the rounds of a stage.")
@click.option("--features", "feature_count", type=int, help="Random features per stage.")
@click.option("--samples", "sample_count", type=int, help="Samples per class and stage.")
@click.option(
    "--detection-rate",
    "min_detection_rate",
    type=float,
    help="Fraction of its positives that a stage keeps.",
)
@click.option(
    "--false-positive-rate",
    "max_false_positive_rate",
    type=float,
    help="Fraction of its negatives that a stage may keep.",
)
@click.option(
    "--target-rate",
    "target_false_positive_rate",
    type=float,
    help="Fraction of background windows that the whole cascade may keep.",
)
@click.option("--mirror/--no-mirror", default=None, help="Whether positives are also mirrored.")
@click.option("--seed", type=int, help="Seed of all random choices.")
@language_option
def train_detector(
    positives_path: Path | None,
    backgrounds_path: Path | None,
    is_face_set: bool,
    output_directory: Path,
    experiment_path: Path | None,
    language: Language,
    **setting_options: Any,
) -> None:
    """Train a Haar cascade that OpenCV can read.

    POSITIVES is a directory or an archive of patches. Those in a directory such as "non-faces" or
    "neg" are negatives. Without POSITIVES, faces are generated. Ctrl+C ends training and keeps
    the finished stages.
    """
    from msgspec.structs import replace

    from prlib.experiments.serialization import EXPERIMENT_FILE_NAME, encode_experiment
    from prlib.report.output_directory import write_files
    from prlib.vision import CameraExperiment, TrainingSettings, load_backgrounds
    from prlib.vision.training.cascade import repeat_training, train_cascade

    experiment = _read_camera_experiment(experiment_path) if experiment_path else CameraExperiment()
    run = experiment.training
    changes = {name: value for name, value in setting_options.items() if value is not None}
    settings = replace(run.settings if run else TrainingSettings(), **changes)
    if run:
        has_positives = positives_path or run.positive_source == "generated"
        if not has_positives or not (backgrounds_path or run.background_source == "generated"):
            raise InputError("training.error.samples_required")
        is_face_set |= run.positive_source == "face_set"
    source, positives, negatives = _load_positives(positives_path, is_face_set, language)
    backgrounds = None
    if backgrounds_path:
        backgrounds, notes = load_backgrounds(backgrounds_path)
        print_notes(notes, language)
    output_directory.mkdir(parents=True, exist_ok=True)

    with show_step_progress(language) as progress:
        options: dict[str, Any] = {"negatives": negatives, "progress": progress}
        if run and not changes:
            cascade = repeat_training(run, positives, backgrounds, **options)
        else:
            cascade = train_cascade(positives, backgrounds, settings, **options)
    experiment = experiment.with_cascade(cascade, source, "photos" if backgrounds else "generated")
    cascade_path = output_directory / "cascade.xml"
    files = {
        cascade_path.name: cascade.to_xml().encode(),
        EXPERIMENT_FILE_NAME: encode_experiment(experiment),
    }
    write_files(files, output_directory)
    if run and run.sample_digest != cascade.sample_digest:
        click.echo(translate(language, "training.cli.other_samples"), err=True)
    _print_stages(cascade, language)
    click.echo(translate(language, "training.cli.written", path=cascade_path))


def _read_camera_experiment(path: Path) -> CameraExperiment:
    """Return the first experiment of a file that has training settings."""
    from prlib.report.experiment import read_report
    from prlib.vision import CameraExperiment

    for item in read_report(path.read_bytes()).items:
        if isinstance(item.experiment, CameraExperiment) and item.experiment.training:
            return item.experiment
    raise InputError("training.error.no_training")


def _load_positives(
    path: Path | None, is_face_set: bool, language: Language
) -> tuple[PositiveSource, np.ndarray, np.ndarray | None]:
    """Return the kind of source, its positives and any negatives."""
    from prlib.vision import load_patches
    from prlib.vision.training.positives import crop_face_patches, generate_face_patches

    if path is None:
        return "generated", generate_face_patches(), None
    if is_face_set:
        faces = load_face_set(path, {})
        print_face_set(faces, language)
        return "face_set", crop_face_patches(faces.images), None
    patches = load_patches(path)
    print_notes(patches.notes, language)
    return "patches", patches.positives, patches.negatives


def _print_stages(cascade: TrainedCascade, language: Language) -> None:
    click.echo(translate(language, "training.cli.stage_header"))
    for number, (summary, _, _) in enumerate(cascade.stage_records, 1):
        click.echo(
            f"{number:5}{summary.round_count:8}{summary.cumulative_detection_rate:20.1%}"
            f"{summary.cumulative_false_positive_rate:21.1e}"
        )
    click.echo(cascade.describe_stop().to(language))
