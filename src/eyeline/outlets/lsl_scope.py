"""Keep an LSL stream on this computer, unless the user's own LSL configuration opens it to others.

liblsl's `ResolveScope = machine` only stops a stream from being announced. Its data port still listens on every
interface, and no setting changes that. So we tie its sockets to the loopback interface ourselves, which Linux allows.
"""

import os
import re
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from eyeline.errors import EyelineError

_MACHINE_ONLY = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
[log]
level = -2
"""


def scoped_outlet(pylsl: Any, describe: Callable[[], object]) -> Any:
    """`describe` gives the stream's info. It is called late, as liblsl reads its configuration on first use."""
    own = _own_configuration()
    if own is None:
        if sys.platform != "linux":
            raise _unconfined()
        pylsl.set_config_content(_MACHINE_ONLY)
    try:
        outlet = pylsl.StreamOutlet(describe())
    except RuntimeError as error:
        raise EyelineError(f"LSL: {error}") from error
    if own is None or _asks_for_machine_only(own):
        ports = {int(port) for port in re.findall(r"<v[46](?:data|service)_port>(\d+)", outlet.get_info().as_xml())}
        if not _tie_to_loopback(ports - {0}) and own is None:
            del outlet
            raise _unconfined()
    return outlet


def _own_configuration() -> str | None:
    """The text of the file that liblsl would read."""
    for name in (os.environ.get("LSLAPICFG", ""), "lsl_api.cfg", "~/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg"):
        with suppress(OSError, RuntimeError):
            return Path(name).expanduser().read_text(errors="replace")
    return None


def _asks_for_machine_only(configuration: str) -> bool:
    settings = dict(re.findall(r"(?m)^\s*(\w+)\s*=[ \t]*(.*?)\s*$", configuration))
    peers = set(re.findall(r"[^{},\s]+", settings.get("KnownPeers", "")))
    return settings.get("ResolveScope") == "machine" and peers <= {"localhost", "127.0.0.1"}


def _tie_to_loopback(ports: set[int]) -> bool:
    """Whether this process's sockets on these ports now hear only this computer."""
    if sys.platform != "linux":
        return False
    tied = set()
    for descriptor in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):  # closed since it was listed
            if not descriptor.is_socket():
                continue
            with socket.socket(fileno=os.dup(int(descriptor.name))) as each:
                if each.family in (socket.AF_INET, socket.AF_INET6) and (port := each.getsockname()[1]) in ports:
                    each.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
                    tied.add(port)
    return bool(ports) and tied == ports


def _unconfined() -> EyelineError:
    return EyelineError(
        "on this system an LSL stream is open to other computers, unless a firewall stops them; "
        "to accept that, put an lsl_api.cfg in this folder or in ~/lsl_api (docs/live-output.md has one)"
    )
