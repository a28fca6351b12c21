"""The one path from a still image to what the page shows and saves."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from prlib.imaging import encode_jpeg, encode_png
from prlib.vision import DetectorSettings
from prlib.vision.cascade_comparison import ComparedBoxes
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.region_review import Box, RegionEdits
from prlib.vision.scene import Look, Scene
from prlib.vision.still_image import StillImage

if TYPE_CHECKING:
    from prlib.vision.gallery.core import Gallery


class Preview(NamedTuple):
    """The annotated still image at screen resolution.

    Attributes:
        jpeg: The image.
        face_count: The number of confirmed faces.
        hidden_boxes: The regions that an anonymising effect covers, in full-size pixels.
        compared_boxes: The boxes of the user's cascade and of OpenCV's, if they are compared.
    """

    jpeg: bytes
    face_count: int
    hidden_boxes: list[Box]
    compared_boxes: ComparedBoxes | None


@dataclass(frozen=True)
class StillRenderer:
    """Immutable inputs of the preview, the snapshot and the report. Use its methods in jobs."""

    still_image: StillImage
    settings: DetectorSettings
    look: Look
    gallery: Gallery | None
    edits: RegionEdits
    cascade: HaarCascade | None

    def get_scene(self) -> Scene:
        """Detect and identify the faces. Under an anonymising effect, apply `edits` too."""
        scene = self.still_image.get_scene(self.settings, self.gallery)
        if not self.look.is_anonymising:
            return scene
        added_boxes = [region.box for region in self.edits.added]
        removed_boxes = [region.box for region in self.edits.removed]
        return scene.edit_regions(self.still_image.pixels, added_boxes, removed_boxes)

    def create_preview(self) -> Preview:
        """Draw the scene at screen resolution."""
        scene = self._get_drawn_scene()
        jpeg = encode_jpeg(self.still_image.draw_preview(scene, self.look))
        hidden_boxes = list(map(tuple, scene.all_faces.boxes.tolist()))
        return Preview(jpeg, len(scene.faces), hidden_boxes, scene.compared_boxes)

    def encode_snapshot(self) -> bytes:
        """Draw the scene at full size, as PNG."""
        return encode_png(self.still_image.draw_full_size(self._get_drawn_scene(), self.look))

    def _get_drawn_scene(self) -> Scene:
        return self.get_scene().compare_cascade(
            self.still_image.pixels, self.cascade, self.settings
        )
