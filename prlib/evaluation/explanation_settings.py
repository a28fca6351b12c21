"""Settings of the subspace analysis and the single-prediction explanation."""

from typing import Annotated

import msgspec
from msgspec import Meta, field

MAX_OCCLUSION_PERCENT = 60
MAX_PROJECTED_PEOPLE = 10
_MAX_INDEX = 1_000_000

type _Index = Annotated[int, Meta(ge=0, le=_MAX_INDEX)]


class ExplanationSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Selects what the explanations display. No accuracy depends on these settings.

    Attributes:
        probe_number: 1-based index of the explained test image in its split.
        component_count: Number of eigenfaces used to reconstruct that image.
        occlusion_percent: Percentage of that image that is occluded by a black square.
        person_indices: People shown in the 2-D projections, as 0-based indices in order of first
            appearance.
        split_number: 1-based index of the split of the single prediction.
        error_method: The method whose confusion matrix and misclassifications are shown. If it
            has no results, the first method that has is shown.
    """

    # `name` is the key in the experiment file.
    probe_number: Annotated[int, Meta(ge=1, le=_MAX_INDEX)] = field(default=1, name="face")
    component_count: _Index = field(default=20, name="components")
    occlusion_percent: Annotated[int, Meta(ge=0, le=MAX_OCCLUSION_PERCENT)] = field(
        default=0, name="cover"
    )
    person_indices: Annotated[tuple[_Index, ...], Meta(max_length=MAX_PROJECTED_PEOPLE)] = field(
        default=(0, 1, 2, 3, 4, 5), name="people"
    )
    split_number: Annotated[int, Meta(ge=1, le=_MAX_INDEX)] = field(default=1, name="split")
    error_method: Annotated[str, Meta(max_length=200)] = ""
