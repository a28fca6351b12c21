"""The faces and identities in one image (`Scene`), and the options for drawing them (`Look`)."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from prlib.imaging import copy_as_bgr
from prlib.locales import Language, translate
from prlib.vision.cascade_comparison import CascadeComparison, ComparedBoxes, draw_compared_boxes
from prlib.vision.detection.detections import Detections
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.detection.settings import DetectorSettings
from prlib.vision.effects import ANONYMISING_EFFECTS, EFFECTS, Effect
from prlib.vision.effects.boxes import draw_boxes
from prlib.vision.effects.labels import Label
from prlib.vision.high_recall import find_possible_faces
from prlib.vision.regions import (
    concatenate_regions,
    convert_user_boxes,
    match_regions,
    rescale_regions,
)

if TYPE_CHECKING:
    from prlib.vision.gallery.core import Gallery


@dataclass(frozen=True)
class Look:
    """Rendering options for a `Scene`.

    Attributes:
        effect: The effect applied to each face.
        boxes: Whether boxes and labels are drawn.
        language: The language of text drawn on the image.
    """

    effect: Effect = "none"
    boxes: bool = True
    language: Language = "en"

    @property
    def is_anonymising(self) -> bool:
        """Whether the effect requires that no face is recognisable."""
        return self.effect in ANONYMISING_EFFECTS


@dataclass(frozen=True)
class Scene:
    """The faces in one image, with their identities.

    Attributes:
        faces: The confirmed faces.
        names: For each face a name, or None for an unknown person. None if nobody is enrolled.
        tentative_faces: Other regions that may contain a face. They get no box, but anonymising
            effects cover them.
        is_complete: Whether `all_faces` has every region to anonymise. If not, drawing an
            anonymising effect searches the image for the rest.
        compared_boxes: The boxes of a user's cascade and of OpenCV's. They are drawn in place of
            those of `faces`, and have no influence on any effect.
    """

    faces: Detections
    names: tuple[str | None, ...] | None = None
    tentative_faces: Detections = field(default_factory=Detections)
    is_complete: bool = False
    compared_boxes: ComparedBoxes | None = None

    @property
    def all_faces(self) -> Detections:
        """The confirmed faces followed by the tentative ones."""
        return concatenate_regions(self.faces, self.tentative_faces)

    def named(self, photo: np.ndarray, gallery: Gallery | None) -> Self:
        """Identify each face with a single match. Streams vote over several frames instead.

        Args:
            photo: The grey or BGR image that contains the faces.
            gallery: The enrolled people.

        Returns:
            A copy with `names` set, or this scene if `gallery` is None or empty.
        """
        if not gallery:
            return self
        matches = gallery.match(photo, self.faces.boxes, self.faces.angles)
        return replace(self, names=tuple(match.name for match in matches))

    def compare_cascade(
        self, image: np.ndarray, cascade: HaarCascade | None, settings: DetectorSettings
    ) -> Self:
        """Return a copy with the `compared_boxes` of `cascade`, or this scene if that is None."""
        if cascade is None:
            return self
        return replace(self, compared_boxes=CascadeComparison(cascade, settings).detect(image))

    def merge_tentative_faces(self, faces: Detections) -> Self:
        """Return a copy with `faces` appended to `tentative_faces`."""
        return replace(self, tentative_faces=concatenate_regions(self.tentative_faces, faces))

    def merge_possible_faces(self, image: np.ndarray) -> Self:
        """Return a complete copy, by running the high-recall search on `image` if necessary."""
        if self.is_complete:
            return self
        return replace(self.merge_tentative_faces(find_possible_faces(image)), is_complete=True)

    def edit_regions(
        self, image: np.ndarray, added_boxes: ArrayLike = (), removed_boxes: ArrayLike = ()
    ) -> Self:
        """Apply a user's review to the regions that are anonymised.

        Args:
            image: The grey or BGR image that contains the faces.
            added_boxes: Further regions, as rows of ``x, y, width, height`` in pixels.
            removed_boxes: Each detected region of about the position and size of one is dropped.

        Returns:
            A complete copy.

        Raises:
            InputError: If a box is malformed, or lies outside the image.
        """
        added = convert_user_boxes(added_boxes, image.shape)
        removed = convert_user_boxes(removed_boxes, image.shape)
        scene = self.merge_possible_faces(image)
        is_face_kept, is_tentative_kept = (
            ~match_regions(regions, removed).any(axis=1)
            for regions in (scene.faces, scene.tentative_faces)
        )
        return replace(
            scene,
            faces=scene.faces[is_face_kept],
            names=scene.names and tuple(compress(scene.names, is_face_kept)),
            tentative_faces=concatenate_regions(scene.tentative_faces[is_tentative_kept], added),
        )

    def rescale(self, factor: float) -> Self:
        """Return a copy in the coordinates of the image resized by `factor`."""
        compared_boxes = self.compared_boxes and ComparedBoxes(
            *(rescale_regions(boxes, factor) for boxes in self.compared_boxes)
        )
        return replace(
            self,
            faces=rescale_regions(self.faces, factor),
            tentative_faces=rescale_regions(self.tentative_faces, factor),
            compared_boxes=compared_boxes,
        )

    def get_name_labels(self, language: Language) -> list[str]:
        """Return the display name of each face.

        Args:
            language: The language of the label for an unknown person.

        Returns:
            A name or "unknown" for each face; empty strings if nobody is enrolled.
        """
        if self.names is None:
            return [""] * len(self.faces)
        return [name or translate(language, "camera.unknown_person") for name in self.names]

    def draw(self, image: np.ndarray, look: Look) -> np.ndarray:
        """Render the effect, the boxes and the labels.

        An anonymising effect covers every region that may contain a face, and omits the names.

        Args:
            image: The grey or BGR `uint8` image that contains the faces. It is not modified.
            look: The rendering options.

        Returns:
            A new BGR image of the same height and width.
        """
        output = copy_as_bgr(image)
        if look.is_anonymising:
            scene = replace(self.merge_possible_faces(image), names=None)
            EFFECTS[look.effect](output, scene.all_faces)
        else:
            scene = self
            EFFECTS[look.effect](output, scene.faces)
        if look.boxes and self.compared_boxes:
            draw_compared_boxes(output, self.compared_boxes)
        elif look.boxes:
            draw_boxes(output, scene.faces, scene._create_labels(look.language))
        return output

    def _create_labels(self, language: Language) -> list[Label]:
        """Label each face with its id and name. In a crowd, a name takes precedence over an id."""
        names = self.names or [None] * len(self.faces)
        texts = self.get_name_labels(language)
        return [
            Label(f"#{track_id} {text}".strip(), name or str(track_id), is_required=bool(name))
            for track_id, name, text in zip(self.faces.ids, names, texts, strict=True)
        ]
