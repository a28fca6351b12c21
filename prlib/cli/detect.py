"""``prlib score`` and ``prlib detect``, which run a cascade beside OpenCV's."""

import csv
import io
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from prlib.cli.options import DIRECTORY, EXISTING_FILE, EXISTING_PATH, language_option
from prlib.cli.step_progress import print_notes, show_step_progress
from prlib.locales import Language, translate

if TYPE_CHECKING:
    from prlib.vision import DetectorSettings
    from prlib.vision.detection.haar_cascade import HaarCascade
    from prlib.vision.scoring.detector_score import DetectorScore

_GALLERY_COLUMN_COUNT = 10
_SEARCH_OPTIONS = (
    click.option("--scale-step", type=float, help="Scale ratio between pyramid levels."),
    click.option("--neighbours", type=int, help="OpenCV's minNeighbors."),
    click.option("--min-size", "smallest_face", type=int, help="Smallest box, in pixels."),
    click.option("--equalise/--no-equalise", default=None, help="Histogram equalisation."),
)


def _add_search_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SEARCH_OPTIONS):
        command = option(command)
    return command


@click.command("score")
@click.argument("cascade_path", metavar="CASCADE", type=EXISTING_FILE)
@click.argument("photo_paths", metavar="PHOTOS...", type=EXISTING_PATH, nargs=-1, required=True)
@click.option(
    "--out",
    "output_directory",
    type=DIRECTORY,
    help="Directory for the precision-recall curves and the images of the errors.",
)
@_add_search_options
@language_option
def score_cascade(
    cascade_path: Path,
    photo_paths: tuple[Path, ...],
    output_directory: Path | None,
    language: Language,
    **search_options: Any,
) -> None:
    """Score a Haar cascade, and OpenCV's face cascade, against true boxes.

    CASCADE is an XML file. PHOTOS are directories, archives or files that hold the photos and one
    CSV file with the columns file, x, y, w, h.
    """
    from prlib.vision import CascadeDetector, load_annotated_photos, score_detector
    from prlib.vision.detection.haar_cascade import load_cascade

    settings = _create_settings(search_options)
    cascades = {"custom": _read_cascade(cascade_path), "opencv": load_cascade(settings.cascade)}
    labels = {"custom": cascade_path.name, "opencv": f"OpenCV {settings.cascade}"}
    photos = load_annotated_photos(photo_paths)
    print_notes(photos.notes, language)
    for name, cascade in cascades.items():
        with show_step_progress(language) as progress:
            score = score_detector(CascadeDetector(cascade, settings), photos, progress)
        summary = score.summary
        values = {
            field: getattr(summary, field) for field in (*summary.__struct_fields__, "recall")
        }
        click.echo(translate(language, "training.cli.score", detector=labels[name], **values))
        if output_directory:
            _write_score(score, output_directory / name)
    if output_directory:
        click.echo(translate(language, "training.cli.written", path=output_directory))


@click.command("detect")
@click.argument("cascade_path", metavar="CASCADE", type=EXISTING_FILE)
@click.argument("file", type=EXISTING_FILE)
@click.option(
    "--out",
    "output_directory",
    type=DIRECTORY,
    required=True,
    help="Directory for detections.png or detections.mp4.",
)
@_add_search_options
@language_option
def detect_objects(
    cascade_path: Path,
    file: Path,
    output_directory: Path,
    language: Language,
    **search_options: Any,
) -> None:
    """Draw a Haar cascade's boxes in orange, beside those of OpenCV's face cascade.

    CASCADE is an XML file. FILE is a photo or a video.
    """
    from prlib.datasets import read_image
    from prlib.datasets.io.images import has_image_signature
    from prlib.imaging import encode_png
    from prlib.report.output_directory import write_files
    from prlib.vision.cascade_comparison import CascadeComparison

    settings = _create_settings(search_options)
    cascade = _read_cascade(cascade_path)
    data = file.read_bytes()
    if has_image_signature(data) and not data.startswith(b"GIF"):
        name = "detections.png"
        output = encode_png(CascadeComparison(cascade, settings).annotate(read_image(data)))
    else:
        from prlib.vision.video import annotate_video

        name = "detections.mp4"
        with show_step_progress(language) as progress:
            output = annotate_video(data, settings, progress=progress, cascade=cascade).mp4
    write_files({name: output}, output_directory)
    click.echo(translate(language, "training.cli.written", path=output_directory / name))


def _create_settings(options: dict[str, Any]) -> DetectorSettings:
    from prlib.vision import DetectorSettings

    given_options = {name: value for name, value in options.items() if value is not None}
    return DetectorSettings(plain=True, **given_options)


def _read_cascade(path: Path) -> HaarCascade:
    from prlib.vision.detection.cascade_files import MAX_CASCADE_MEGABYTES, read_cascade

    with path.open("rb") as file:
        return read_cascade(file.read(MAX_CASCADE_MEGABYTES * 10**6 + 1), path.name)


def _write_score(score: DetectorScore, directory: Path) -> None:
    from prlib.imaging import encode_png, make_image_grid
    from prlib.report.output_directory import write_files

    curve = io.StringIO()
    rows = zip(score.thresholds, score.precisions, score.recalls, strict=True)
    csv.writer(curve).writerows([("min_score", "precision", "recall"), *rows])
    files = {"precision_recall.csv": curve.getvalue().encode()}
    galleries = {"misses.png": score.misses, "false_boxes.png": score.false_boxes}
    for name, crops in galleries.items():
        if crops:
            grid = make_image_grid([crop.image for crop in crops], _GALLERY_COLUMN_COUNT)
            files[name] = encode_png(grid)
    write_files(files, directory, outdated_paths=galleries)
