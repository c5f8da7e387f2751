"""A preview window. It uses Tk, since the OpenCV that installs on servers too has no windows."""

import time
from collections.abc import Callable
from typing import Self

from PIL import Image

from eyeline.arrays import Pixels
from eyeline.errors import EyelineError


class Preview:
    def __init__(self, title: str, on_close: Callable[[], None], on_space: Callable[[], None] = lambda: None) -> None:
        """`on_close` is called when the user closes the window, or presses Escape or Q."""
        try:
            import tkinter
        except ImportError as error:
            raise EyelineError(
                "a window needs Python's Tk: `apt install python3-tk`, or `brew install python-tk`"
            ) from error
        try:
            self._root = tkinter.Tk()
        except tkinter.TclError as error:
            raise EyelineError(f"cannot open a window: {error}") from error
        self._root.title(title)
        self._label = tkinter.Label(self._root, borderwidth=0)
        self._label.pack()
        self._room_px = (self._root.winfo_screenwidth() * 0.9, self._root.winfo_screenheight() * 0.85)
        self._photo: object = None
        self._root.protocol("WM_DELETE_WINDOW", on_close)
        self._root.bind("<space>", lambda _: on_space())
        for key in ("<Escape>", "q"):
            self._root.bind(key, lambda _: on_close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Tk's objects must die on this thread, not wherever the garbage collector next runs.
        self._photo = None
        self._root.destroy()

    def show(self, rgb: Pixels, title: str | None = None) -> None:
        from PIL import ImageTk

        if title:
            self._root.title(title)
        image = Image.fromarray(rgb)
        image.thumbnail(self._room_px, Image.Resampling.BILINEAR)
        photo = ImageTk.PhotoImage(image, master=self._root)
        self._label.configure(image=photo)
        self._photo = photo  # Tk does not keep it alive
        self._root.update()

    def wait(self, until: Callable[[], bool]) -> None:
        """Keep the window responsive, with its last picture."""
        while not until():
            self._root.update()
            time.sleep(0.02)
