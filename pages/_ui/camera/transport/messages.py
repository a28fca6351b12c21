"""The wire format of the camera's socket. `frontend/frame_socket.js` is the other end.

A binary message is a JPEG frame. The server answers each one, in order, with the annotated frame,
or with an empty message if it has dropped the frame. A text message is one of these structs as
JSON, with camelCase field names and the tag in ``type``.
"""

from typing import Annotated

import msgspec

_Text = Annotated[str, msgspec.Meta(max_length=1000)]


class CameraOpenedMessage(msgspec.Struct, tag="cameraOpened", rename="camel"):
    """The browser has opened a camera. It is repeated after a reconnection.

    Attributes:
        device_labels: The label of each available camera, by device ID.
        device_id: The camera that is open.
    """

    device_labels: Annotated[dict[_Text, _Text], msgspec.Meta(max_length=100)]
    device_id: _Text


class CameraEndedMessage(msgspec.Struct, tag="cameraEnded", rename="camel"):
    """The camera could not be opened, or has stopped.

    Attributes:
        error_name: The name of the `DOMException`, ``InsecureContextError`` or ``TrackEndedError``.
            None if the user has left the page.
    """

    error_name: _Text | None


type BrowserMessage = CameraOpenedMessage | CameraEndedMessage


class TransportMessage(msgspec.Struct, tag="transport", rename="camel"):
    """The server's notice of whether frames arrive over WebRTC, so that no JPEG is needed."""

    is_webrtc_active: bool
