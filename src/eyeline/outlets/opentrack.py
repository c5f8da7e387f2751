"""Head pose for opentrack's "UDP over network" input, which games and simulators read."""

import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from eyeline.errors import EyelineError
from eyeline.geometry.angles import euler_deg
from eyeline.records import Head, Observation

HOST, PORT = "127.0.0.1", 4242


def packet(head: Head) -> bytes:
    """Signs as in opentrack's own tracker: cm to image right, up and away; degrees to image left, up and clockwise."""
    # In the camera's frame, so that leaning sideways does not turn the view.
    yaw_deg, pitch_deg, roll_deg = euler_deg(head.camera_from_head)
    x_m, y_m, z_m = head.position_m
    return struct.pack("<6d", 100 * x_m, -100 * y_m, 100 * z_m, -yaw_deg, pitch_deg, roll_deg)


def host_and_port(address: str) -> tuple[str, int]:
    """Either part may be left out.

    >>> [host_and_port(text) for text in ("5000", "localhost", "[::1]:5000")]
    [('127.0.0.1', 5000), ('localhost', 4242), ('::1', 5000)]
    """
    with suppress(ValueError):
        parts = urlsplit(f"//:{address}" if address.isdecimal() else f"//{address}")
        if parts.port != 0 and not parts.path:
            return parts.hostname or HOST, parts.port or PORT
    raise EyelineError(f"{address}: give opentrack's address as HOST:PORT, such as {HOST}:{PORT}")


@contextmanager
def opentrack_outlet(address: str = "") -> Iterator[Callable[[Observation, float], None]]:
    """Give a function that sends one head: the nearest at first, and the same one for as long as it is in view."""
    try:
        # opentrack listens on IPv4, so a name that has both kinds of address should give that one.
        family, kind, _, _, target = min(socket.getaddrinfo(*host_and_port(address), type=socket.SOCK_DGRAM))
    except (OSError, UnicodeError) as error:
        raise EyelineError(f"{address}: no such host") from error
    followed_id = None

    def send(observation: Observation, age_s: float) -> None:
        nonlocal followed_id
        if observation.faces:
            face = min(observation.faces, key=lambda face: (face.id != followed_id, face.head.position_m[2]))
            followed_id = face.id
            with suppress(OSError):  # a network that drops out for a moment should not end the recording
                sender.sendto(packet(face.head), target)

    with socket.socket(family, kind) as sender:
        yield send
