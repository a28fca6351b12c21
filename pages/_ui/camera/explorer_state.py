"""The state of "How it works", and the socket of its feature and window explorers.

The browser sends `ImageRequest` or `WindowRequest` as JSON text. Each gets one binary answer,
which is empty if the image has been replaced or hidden since.
"""

import asyncio
import logging
import secrets
from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec
import numpy as np
from starlette.websockets import WebSocket

from prlib.locales import Language
from prlib.report.camera.probe_text import describe_verdict
from prlib.vision import CameraExperiment
from prlib.vision.detection.haar_cascade import HaarCascade
from prlib.vision.explanation import CascadeExplanation
from prlib.vision.probes import FeatureProbe, WindowProbe, evaluate_window

StepName = Literal["grey", "pyramid", "features", "cascade", "grouping"]
CascadeChoice = Literal["opencv", "custom"]

_logger = logging.getLogger(__name__)


class ImageRequest(msgspec.Struct, tag="image", rename="camel"):
    """Asks for the displayed image, as row-major grey levels."""

    image_id: str


class WindowRequest(msgspec.Struct, tag="window", rename="camel"):
    """Asks for the cascade's decision on `window`, as JSON."""

    image_id: str
    window: WindowProbe


class ExplanationView(msgspec.Struct):
    """The selections in "How it works".

    Attributes:
        step_name: The step that is shown.
        stage_number: 1-based. It may exceed the stage count.
        cascade_choice: The cascade that evaluates `window`.
        feature: The user's feature, or None for the default.
        window: The user's window, or None for the default.
        digest: The digest of the image on which `feature` and `window` were placed.
    """

    step_name: StepName = "grey"
    stage_number: Annotated[int, msgspec.Meta(ge=1)] = 1
    cascade_choice: CascadeChoice = "opencv"
    feature: FeatureProbe | None = None
    window: WindowProbe | None = None
    digest: str | None = None

    def get_probes(self, digest: str | None) -> tuple[FeatureProbe | None, WindowProbe | None]:
        """Return the feature and the window that the user has placed on the image `digest`."""
        return (self.feature, self.window) if digest == self.digest else (None, None)

    def place_probe(self, probe: FeatureProbe | WindowProbe, digest: str | None) -> None:
        """Store a feature or a window of the image `digest`, and drop those of any other."""
        self.feature, self.window = self.get_probes(digest)
        self.digest = digest
        if isinstance(probe, FeatureProbe):
            self.feature = probe
        else:
            self.window = probe

    def restore_probes(self, experiment: CameraExperiment) -> None:
        """Copy the feature and the window of `experiment`. They apply once its image is loaded."""
        self.feature, self.window = experiment.feature, experiment.window
        self.digest = experiment.digest


@dataclass
class ExplorerServer:
    """Answers the explorers' requests about what the last script run has shown.

    Attributes:
        image_id: Identifies the searched image to the browser.
        cascade_id: Changes with the cascade, so that the browser asks for its decision.
        revision: Changes when the browser must replace its box by the session's.
    """

    image_id: str = ""
    cascade_id: str = ""
    revision: str = field(default_factory=lambda: secrets.token_hex(4))
    _subject: tuple[CascadeExplanation, HaarCascade, Language] | None = None

    def set_subject(
        self, explanation: CascadeExplanation, cascade: HaarCascade, language: Language
    ) -> None:
        """Serve the image of `explanation`, and the decisions of `cascade` on it."""
        previous_image = self._subject[0].searched_image if self._subject else None
        if self._subject is None or cascade is not self._subject[1]:
            self.cascade_id = secrets.token_hex(4)
        self._subject = (explanation, cascade, language)
        if explanation.searched_image is not previous_image:
            self.image_id = secrets.token_hex(4)
            self.reset_boxes()

    def clear_subject(self) -> None:
        """Release the image, and answer no more requests about it."""
        self._subject = None

    def reset_boxes(self) -> None:
        """Make the browser show the session's feature and window."""
        self.revision = secrets.token_hex(4)

    async def serve_socket(self, websocket: WebSocket) -> None:
        """Answer requests until the socket closes or one is invalid."""
        while text := (await websocket.receive()).get("text"):
            try:
                request = msgspec.json.decode(text, type=ImageRequest | WindowRequest)
            except msgspec.DecodeError as error:
                _logger.warning("Closed an explorer socket after an invalid message: %s", error)
                return
            await websocket.send_bytes(await asyncio.to_thread(self.answer_request, request))

    def answer_request(self, request: ImageRequest | WindowRequest) -> bytes:
        """Return the answer to one request. It is thread-safe."""
        subject = self._subject
        if subject is None or request.image_id != self.image_id:
            return b""
        explanation, cascade, language = subject
        if isinstance(request, ImageRequest):
            return explanation.displayed_image.tobytes()
        image, scale_step = explanation.searched_image, explanation.settings.scale_step
        verdict = evaluate_window(cascade, image, request.window, scale_step)
        if verdict is None:
            return b""
        return msgspec.json.encode(
            {
                "text": describe_verdict(verdict, language),
                "patch": verdict.patch.tolist(),
                "margins": np.nan_to_num(verdict.scores - verdict.thresholds).tolist(),
                "passedStageCount": verdict.passed_stage_count,
            }
        )
