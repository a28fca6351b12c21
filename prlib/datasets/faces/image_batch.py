"""The loader's intermediate result: a stack of images that may still lack labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from prlib.datasets.faces.duplicates import DuplicateMap, resolve_cross_label_duplicates
from prlib.datasets.faces.load_options import ImageShape
from prlib.datasets.faces.origin import ReaderChange
from prlib.datasets.io.load_log import LoadLog, LogTopic


@dataclass(frozen=True)
class ImageBatch:
    """Images of one size, before they are validated as a `FaceSet`.

    Attributes:
        images: Shape (n_images, height, width).
        names: The file name, or the variable name and number, of each image.
        labels: Shape (n_images,), or None if neither the files nor the options give labels.
        is_train: Training mask, shape (n_images,), or None if the files define no split.
        log: What has been skipped, repaired or inferred so far.
        candidate_shapes: Possible values of the `shape` option. Empty unless the images were
            stored as flattened vectors.
        path_fields: The fields of one image's path, which the `person_field` option indexes.
            Empty unless the images came from image files.
        changes: The reader changes that apply to these images.
    """

    images: np.ndarray
    names: Sequence[str]
    labels: np.ndarray | None
    is_train: np.ndarray | None
    log: LoadLog
    candidate_shapes: list[ImageShape] = field(default_factory=list)
    path_fields: list[str] = field(default_factory=list)
    changes: set[ReaderChange] = field(default_factory=set)

    def select_images(self, indices: Sequence[int]) -> Self:
        """Select a subset of the images.

        Args:
            indices: Strictly increasing image indices.

        Returns:
            A batch that shares this batch's log; this batch itself if `indices` has every image.
        """
        if len(indices) == len(self.images):
            return self
        return replace(
            self,
            images=self.images[indices],
            names=[self.names[index] for index in indices],
            labels=None if self.labels is None else self.labels[indices],
            is_train=None if self.is_train is None else self.is_train[indices],
        )

    def resolve_duplicates(self, duplicates: DuplicateMap) -> list[int]:
        """Decide which image of each duplicate pair to keep, and log the other.

        Args:
            duplicates: The index of the original of each duplicate.

        Returns:
            The indices of the images to keep, in increasing order.
        """
        if self.labels is not None:
            duplicates = resolve_cross_label_duplicates(duplicates, self.images, self.labels)
        for duplicate, original in sorted(duplicates.items()):
            pair_name = f"{self.names[duplicate]} = {self.names[original]}"
            self.log.add_names(LogTopic.DUPLICATE, pair_name)
        return [index for index in range(len(self.images)) if index not in duplicates]
