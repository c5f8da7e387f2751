"""The user's monitors and mouse."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from eyeline.errors import EyelineError
from eyeline.extras import need

Point = tuple[float, float]


class Monitor(NamedTuple):
    corner_px: tuple[int, int]
    size_px: tuple[int, int]

    def share(self, point_px: Point) -> Point | None:
        """From (0, 0) at its top left to (1, 1); None for a point that it does not hold."""
        x, y = ((at - corner) / size for at, corner, size in zip(point_px, *self, strict=True))
        return (x, y) if 0 <= x < 1 and 0 <= y < 1 else None


class Desktop:
    def __init__(self) -> None:
        screeninfo = need("screeninfo", "desktop")
        try:
            found = sorted(screeninfo.get_monitors(), key=lambda monitor: not monitor.is_primary)
        except screeninfo.ScreenInfoError as error:
            raise EyelineError("no screen was found; on Linux the mouse needs X11, with DISPLAY set") from error
        self.monitors = [Monitor((each.x, each.y), (each.width, each.height)) for each in found]  # the main one first
        self._mouse = need("pynput.mouse", "desktop")

    @cached_property
    def _controller(self) -> Any:
        return self._mouse.Controller()

    @property
    def cursor_px(self) -> Point:
        x, y = self._controller.position
        return x, y

    def move(self, point_px: tuple[int, int]) -> None:
        self._controller.position = point_px

    def click(self) -> None:
        self._controller.click(self._mouse.Button.left)

    def places(self, corners_px: Mapping[int, tuple[int, int] | None]) -> dict[int, Monitor]:
        """The monitor of each of a scene's screens: the nearest to its `desktop_px`, or else the main one."""
        if not corners_px:
            raise EyelineError("the profile or the scene has no screen; run `eyeline calibrate` on this one")
        places = {
            index: min(self.monitors, key=lambda m: abs(complex(*m.corner_px) - complex(*corner)) if corner else 0)
            for index, corner in corners_px.items()
        }
        if len(set(places.values())) < len(places):
            corners = " and ".join(str(list(monitor.corner_px)) for monitor in self.monitors)
            raise EyelineError(
                f"there are {len(places)} screens, and two of them fall on one monitor; "
                f"give a `--scene` in which each has its own `desktop_px` (this desktop has {corners})"
            )
        return places

    @contextmanager
    def listening(self, on_click: Callable[[Point], object]) -> Iterator[None]:
        """Tell of each press of the left button, from another thread."""

        def clicked(x: float, y: float, button: Any, is_pressed: bool, *_: object) -> None:
            if is_pressed and button == self._mouse.Button.left:
                on_click((x, y))

        listener = self._mouse.Listener(on_click=clicked)
        listener.start()
        listener.wait()
        try:
            yield
        finally:
            listener.stop()
