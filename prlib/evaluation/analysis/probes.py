"""Selection and occlusion of the probes whose predictions are explained."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.utils import gen_batches

from prlib.datasets import FaceSet
from prlib.errors import InputError
from prlib.evaluation.analysis.prediction import FittedRecogniser, PredictionExplanation
from prlib.evaluation.corruption import Spoil
from prlib.evaluation.experiment import FaceExperiment
from prlib.evaluation.splits import Split
from prlib.imaging import ensure_grey, resize_to_max_side

_SEARCH_BATCH_SIZE = 50
_CROP_SIDE_PIXELS = 96
_CROP_MARGIN_PIXELS = 32


@dataclass(frozen=True, eq=False)
class ProbeAnalysis:
    """The predictions of all methods of an experiment for one probe.

    Attributes:
        probe: The image after corruption and occlusion, shape (h, w).
        true_label: Its label as a string.
        explanations: By catalogue key, each method's explanation, or the error that its fit raised.
        split_index: 0-based index of the split.
    """

    probe: np.ndarray
    true_label: str
    explanations: dict[str, PredictionExplanation | InputError]
    split_index: int


def analyse_selected_probe(experiment: FaceExperiment, faces: FaceSet) -> ProbeAnalysis:
    """Fit each method on the selected split, and explain its prediction for one probe.

    Args:
        experiment: The experiment. Its `explanation` settings select the split, the probe and its
            occlusion. A number beyond the last split or probe selects the last one.
        faces: The face set at its original resolution.

    Returns:
        The probe and the explanation of each method.
    """
    faces = experiment.resize_faces(faces)
    settings = experiment.explanation
    split = experiment.splitter.get_split(faces, settings.split_number - 1)
    bursts = experiment.splitter.get_bursts(faces)
    probe_index = min(settings.probe_number, len(split.test_indices)) - 1
    probe = create_probes(experiment, faces, split)[probe_index]
    probe = occlude_probe(probe, settings.occlusion_percent, probe_index)
    true_label = str(faces.labels[split.test_indices[probe_index]])

    explanations: dict[str, PredictionExplanation | InputError] = {}
    for method in experiment.methods:
        try:
            estimator = experiment.create_estimator(method, faces)
            model = FittedRecogniser(estimator, faces, split, bursts)
        except InputError as error:
            explanations[method] = error
        else:
            explanations[method] = model.explain(probe, true_label)
    return ProbeAnalysis(probe, true_label, explanations, split.repeat)


def create_probes(experiment: FaceExperiment, faces: FaceSet, split: Split) -> np.ndarray:
    """Corrupt the test images of a split exactly as the comparison does.

    Args:
        experiment: Supplies the corruption and its seed.
        faces: The face set at the experiment's resolution.
        split: A split of `faces`.

    Returns:
        The probes, shape (n_test, h, w).
    """
    test_images = faces.images[split.test_indices]
    return experiment.corruption.apply(test_images, experiment.seed, split.repeat)


def occlude_probe(probe: np.ndarray, percent: int, probe_index: int) -> np.ndarray:
    """Occlude a probe with a black square.

    Args:
        probe: A `uint8` image, shape (h, w). It is not modified.
        percent: The occluded area, from 0 to 100.
        probe_index: The seed of the square's position, so that it differs between probes.

    Returns:
        The occluded image.
    """
    return Spoil("black", percent).apply(probe[None], repeat=probe_index)[0]


def contains_face(image: np.ndarray) -> bool:
    """Return whether the detector finds a face in a grey or BGR photo or face crop."""
    # Imported here, so that an evaluation does not load the face detector.
    from prlib.vision.cropping import find_largest_face

    grey = ensure_grey(image)
    if find_largest_face(grey) is not None:
        return True
    # The detector misses a face that is very small, or that fills the image.
    crop = resize_to_max_side(grey, _CROP_SIDE_PIXELS)
    return find_largest_face(np.pad(crop, _CROP_MARGIN_PIXELS, mode="edge")) is not None


def find_next_misclassification(
    models: Sequence[FittedRecogniser],
    probes: np.ndarray,
    true_labels: np.ndarray,
    *,
    occlusion_percent: int,
    current_index: int,
) -> int | None:
    """Find the next probe that at least one model misclassifies.

    Args:
        models: The fitted recognisers.
        probes: Images, shape (n, h, w).
        true_labels: Their labels as strings, shape (n,).
        occlusion_percent: The occlusion that `occlude_probe` applies to each probe.
        current_index: The search starts after this probe, wraps around, and ends with it.

    Returns:
        The index of the probe, or None if every prediction is correct.
    """
    search_order = np.roll(np.arange(len(probes)), -1 - current_index)
    for batch in gen_batches(len(search_order), _SEARCH_BATCH_SIZE):
        indices = search_order[batch]
        occluded = np.stack(
            [occlude_probe(probes[index], occlusion_percent, index) for index in indices]
        )
        errors_by_model = [model.predict(occluded) != true_labels[indices] for model in models]
        is_misclassified = np.any(errors_by_model, axis=0)
        if is_misclassified.any():
            return int(indices[is_misclassified.argmax()])
    return None
