"""A set of labelled points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from prlib.datasets.points.options import format_names, is_collection
from prlib.errors import InputError
from prlib.locales import Message


@dataclass(frozen=True, eq=False)
class PointSet:
    """Points and their class labels.

    Attributes:
        X: Features, shape (n_points, n_features).
        y: Integer or string labels, shape (n_points,).
        notes: What the loader skipped or inferred.
        features: The name of each column of `X`. Empty if the source does not name them all.
    """

    X: NDArray[np.float64]
    y: np.ndarray
    notes: tuple[Message, ...] = ()
    features: tuple[str, ...] = ()

    @property
    def class_count(self) -> int:
        """The number of distinct labels."""
        return len(np.unique(self.y))

    def pair(self, first: int, second: int) -> Self:
        """Select two features.

        Args:
            first: Index of the column of `X` that becomes the first feature.
            second: Index of the column that becomes the second.

        Returns:
            A copy of the set with `X` of shape (n_points, 2).
        """
        names = (self.features[first], self.features[second]) if self.features else ()
        return replace(self, X=self.X[:, [first, second]], features=names)

    def select_classes(self, classes: Sequence[object]) -> Self:
        """Keep the points of some classes.

        Args:
            classes: Their labels. The number 1 and the text "1" are the same label.

        Raises:
            InputError: If `classes` is empty, or has a label that no point has.
        """
        label_by_text = {str(label): label for label in np.unique(self.y)}
        texts = set(map(str, classes)) if is_collection(classes) else set()
        if not texts or not texts <= label_by_text.keys():
            labels = format_names(label_by_text)
            raise InputError("points.option.classes", value=repr(classes), labels=labels)
        is_selected = np.isin(self.y, [label_by_text[text] for text in texts])
        return replace(self, X=self.X[is_selected], y=self.y[is_selected])
