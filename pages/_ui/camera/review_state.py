"""The state of the review of one source's anonymised regions."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from prlib.vision.region_review import Region, RegionEdits

if TYPE_CHECKING:
    import pandas as pd

_Coordinate = Annotated[int, msgspec.Meta(ge=-(10**6), le=10**6)]
_Length = Annotated[int, msgspec.Meta(ge=1, le=10**6)]


class EditMessage(msgspec.Struct, rename="camel"):
    """An edit from `frontend/region_editor.js`, which resends its latest ones with each rerun."""

    id: Annotated[str, msgspec.Meta(max_length=100)]
    action: Literal["add", "remove"]
    frame_index: Annotated[int, msgspec.Meta(ge=0)]
    box: tuple[_Coordinate, _Coordinate, _Length, _Length]


@dataclass
class RegionReview:
    """The edits of one image or video.

    Attributes:
        is_open: Whether the viewer shows the editor under an anonymising effect.
        frame_index: The frame of a video that the editor shows.
        history: The edits after each step, latest last.
    """

    is_open: bool = False
    frame_index: int = 0
    history: list[RegionEdits] = field(default_factory=list)
    _handled_ids: set[str] = field(default_factory=set)

    @property
    def edits(self) -> RegionEdits:
        """The current edits."""
        return self.history[-1] if self.history else RegionEdits()

    def apply_message(
        self,
        message: EditMessage,
        shape: tuple[int, int, int],
        hidden_regions: pd.DataFrame | None = None,
    ) -> None:
        """Apply an edit once, unless it lies outside the source.

        Args:
            message: The edit.
            shape: The source's frame count, and its height and width in pixels.
            hidden_regions: For a video, the table that the editor's boxes come from.
        """
        frame_count, height, width = shape
        x, y, box_width, box_height = message.box
        is_inside = -box_width < x < width and -box_height < y < height
        if message.id in self._handled_ids or not is_inside or message.frame_index >= frame_count:
            return
        self._handled_ids.add(message.id)
        region = Region(message.frame_index, message.box)
        if message.action == "add":
            self.history.append(self.edits.add_region(region))
        else:
            self.history.append(self.edits.remove_region(region, hidden_regions))

    def undo_edit(self) -> None:
        """Revert the latest edit, if any."""
        del self.history[-1:]
