"""What a runtime is given, and what it offers."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

from eyeline.arrays import Floats
from eyeline.errors import EyelineError, InputError

Network: TypeAlias = Callable[[dict[str, Floats]], list[Floats]]
Compiled: TypeAlias = Callable[[], Network]  # makes a network for one more thread


class AbsentError(EyelineError):
    """The runtime is installed, but cannot reach the device."""


class Source(NamedTuple):
    """A network's file, and what is asked of it."""

    path: Path
    content: bytes
    shapes: tuple[tuple[str, tuple[int, ...]], ...]
    outputs: tuple[str, ...] | None

    @property
    def lite(self) -> bool:
        return not self.shapes

    def chosen(self, offered: Sequence[str]) -> list[str]:
        """The outputs to compute, in order."""
        chosen = [name for name in self.outputs or offered if name in offered]
        if not chosen:
            raise InputError(self.path, f"not {self}")
        return chosen

    def __str__(self) -> str:
        if self.lite:
            return "a LiteRT network"
        return f"an ONNX network from {', '.join(dict(self.shapes))} to {', '.join(self.outputs or ['anything'])}"


class Device(Protocol):
    def probe(self) -> None:
        """Raise `AbsentError` or `MissingError` unless the device can be used."""

    def compile(self, source: Source) -> Compiled: ...
