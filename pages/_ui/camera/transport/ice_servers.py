"""The STUN and TURN configuration of WebRTC."""

import os
from typing import Annotated, Any

import msgspec

from prlib.errors import InputError

type _IceUrl = Annotated[str, msgspec.Meta(pattern=r"^(stun|turn)s?:[^/\s]+$")]


class _IceServer(msgspec.Struct, omit_defaults=True):
    urls: _IceUrl | list[_IceUrl]
    username: str | None = None
    credential: str | None = None


def get_rtc_configuration() -> dict[str, Any]:
    """Read the ICE servers from the environment variable ``PRLIB_ICE_SERVERS``.

    Returns:
        An `RTCConfiguration`. It always has ``iceServers``, even if empty. Without that key,
        streamlit-webrtc uses Google's STUN server, or the servers of Cloudflare, Twilio or Hugging
        Face if it finds their credentials in the environment.

    Raises:
        InputError: If the variable is not a JSON list of `RTCIceServer` objects.
    """
    text = os.environ.get("PRLIB_ICE_SERVERS") or "[]"
    try:
        servers = msgspec.json.decode(text, type=list[_IceServer])
    except msgspec.DecodeError as error:
        # The message omits the value, which may contain credentials.
        raise InputError("camera.error.invalid_ice_servers", cause=str(error)) from error
    return {"iceServers": msgspec.to_builtins(servers)}
