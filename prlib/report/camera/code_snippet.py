"""Generation of the Python code that reproduces the camera lab's results."""

from collections import defaultdict

import msgspec

from prlib.report.camera.training_code import (
    CodeFragment,
    FileNames,
    generate_cascade_code,
    generate_scoring_code,
)
from prlib.vision import CameraExperiment
from prlib.vision.region_review import RegionEdits

_NO_EDITS = RegionEdits()
_DEFAULT_FILE_NAMES = FileNames()
_PATH_IMPORT = "from pathlib import Path"


def generate_image_code(
    experiment: CameraExperiment,
    file_name: str = "photo.png",
    edits: RegionEdits = _NO_EDITS,
    training_files: FileNames = _DEFAULT_FILE_NAMES,
) -> str:
    """Generate a script that detects and draws the faces in an image.

    Args:
        experiment: The settings to reproduce.
        file_name: The image file that the script reads. Unused for the sample image.
        edits: The user's corrections to the anonymised regions.
        training_files: The files behind the experiment's cascade and scores.

    Returns:
        Python source that defines `faces` and `annotated_image`, and any `cascade`.
    """
    imports = ["from prlib.vision import FaceDetector", "from prlib.vision.scene import Scene"]
    if experiment.digest:
        imports += [_PATH_IMPORT, "from prlib.datasets import read_image"]
        load_expression = f"read_image(Path({file_name!r}).read_bytes())"
    else:
        imports.append("from prlib.vision.sample import sample_photo")
        load_expression = "sample_photo()"
    scene_expression = "Scene(faces)"
    if edits != _NO_EDITS:
        added_boxes = [region.box for region in edits.added]
        removed_boxes = [region.box for region in edits.removed]
        scene_expression += f".edit_regions(image, {added_boxes}, {removed_boxes})"
    lines = [
        f"image = {load_expression}",
        "faces = FaceDetector(settings).detect(image)",
        f"annotated_image = {scene_expression}.draw(image, look)",
        "print(faces.boxes)",
    ]
    if experiment.cascade_xml:
        lines += [
            f"scene = {scene_expression}.compare_cascade(image, cascade, settings)",
            "compared_image = scene.draw(image, look)",
            "print(scene.compared_boxes.custom.boxes)",
        ]
    fragments = [CodeFragment(imports, lines), *_generate_probe_code(experiment)]
    return _assemble_script(experiment, fragments, training_files)


def generate_video_code(
    experiment: CameraExperiment,
    file_name: str,
    edits: RegionEdits = _NO_EDITS,
    training_files: FileNames = _DEFAULT_FILE_NAMES,
) -> str:
    """Generate a script that annotates a video.

    Args:
        experiment: The settings to reproduce.
        file_name: The video file that the script reads.
        edits: The user's corrections to the anonymised regions.
        training_files: The files behind the experiment's cascade and scores.

    Returns:
        Python source that defines `video`, and any `cascade`.
    """
    arguments = "".join(
        f", {name}={list(map(tuple, regions))}"
        for name, regions in [("added_regions", edits.added), ("removed_regions", edits.removed)]
        if regions
    )
    if experiment.cascade_xml:
        arguments += ", cascade=cascade"
    fragment = CodeFragment(
        [_PATH_IMPORT, "from prlib.vision.video import annotate_video"],
        [
            f"video = annotate_video(Path({file_name!r}).read_bytes(), settings, look{arguments})",
            "print(video.tracks)  # video.mp4 holds the annotated file.",
        ],
    )
    return _assemble_script(experiment, [fragment], training_files)


def _generate_probe_code(experiment: CameraExperiment) -> list[CodeFragment]:
    """Measure the feature and the window of "How it works", if the user has placed one."""
    names, lines = [], []
    if feature := experiment.feature:
        names += ["FeatureProbe", "measure_feature"]
        lines += [
            f"feature = {feature!r}.fit_to_image(steps.displayed_image.shape)",
            "terms = measure_feature(steps.displayed_image, feature)",
            "print(sum(term.rectangle.weight * term.total for term in terms))",
        ]
    if window := experiment.window:
        names += ["WindowProbe", "evaluate_window"]
        lines += [
            f"window = {window!r}",
            "verdict = evaluate_window("
            "steps.cascade, steps.searched_image, window, settings.scale_step)",
            "print(verdict.passed_stage_count, verdict.scores - verdict.thresholds)",
        ]
    imports = [f"from prlib.vision.probes import {name}" for name in names]
    imports.append("from prlib.vision.explanation import explain")
    return [CodeFragment(imports, ["steps = explain(image, settings)", *lines])] if lines else []


def _assemble_script(
    experiment: CameraExperiment, fragments: list[CodeFragment], training_files: FileNames
) -> str:
    """Put the settings and the cascade before `fragments`, and the scores after them."""
    settings = CodeFragment(
        ["from prlib.vision import DetectorSettings", "from prlib.vision.scene import Look"],
        [
            f"settings = {_generate_struct_call(experiment.settings)}",
            f"look = Look({experiment.effect!r}, boxes={experiment.boxes})",
        ],
    )
    all_fragments = [settings]
    if experiment.cascade_xml:
        settings_call = _generate_struct_call(run.settings) if (run := experiment.training) else ""
        all_fragments.append(generate_cascade_code(experiment, settings_call, training_files))
    all_fragments += fragments
    if experiment.scores:
        all_fragments.append(generate_scoring_code(experiment, training_files))
    names_by_prefix = defaultdict(set)
    for fragment in all_fragments:
        for statement in fragment.imports:
            prefix, _, name = statement.rpartition("import ")
            names_by_prefix[prefix].add(name)
    imports = [
        f"{prefix}import {', '.join(sorted(names))}"
        for prefix, names in sorted(names_by_prefix.items())
    ]
    paragraphs = [imports, *(fragment.lines for fragment in all_fragments)]
    return "\n\n".join(map("\n".join, paragraphs)) + "\n"


def _generate_struct_call(struct: msgspec.Struct) -> str:
    """Generate the call that constructs `struct`, without the fields that have their defaults."""
    arguments = [
        f"{field.name}={value!r}"
        for field in msgspec.structs.fields(struct)
        if (value := getattr(struct, field.name)) != field.default
    ]
    return f"{type(struct).__name__}({', '.join(arguments)})"
