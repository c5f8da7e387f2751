"""Windows. They use Tk, since the OpenCV that also installs on servers has none."""

import time
from collections.abc import Callable
from typing import Self

from PIL import Image, ImageOps

from eyeline.arrays import Pixels
from eyeline.errors import EyelineError


class _Window:
    def __init__(self, title: str, on_close: Callable[[], None]) -> None:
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
        self._canvas = tkinter.Canvas(self._root, highlightthickness=0, background="#787878")
        self._canvas.pack(fill="both", expand=True)
        self._screen_px = (self._root.winfo_screenwidth(), self._root.winfo_screenheight())
        self._photo: object = None
        self._root.protocol("WM_DELETE_WINDOW", on_close)
        for key in ("<Escape>", "q"):
            self._root.bind(key, lambda _: on_close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Tk's objects must die on this thread, not wherever the garbage collector next runs.
        self._photo = None
        self._root.destroy()


class Preview(_Window):
    def __init__(self, title: str, on_close: Callable[[], None], on_space: Callable[[], None] = lambda: None) -> None:
        super().__init__(title, on_close)
        self._item = self._canvas.create_image(0, 0, anchor="nw")
        self._root.bind("<space>", lambda _: on_space())

    def show(self, rgb: Pixels, title: str | None = None) -> None:
        from PIL import ImageTk

        if title:
            self._root.title(title)
        image = Image.fromarray(rgb)
        image.thumbnail((self._screen_px[0] * 0.9, self._screen_px[1] * 0.85), Image.Resampling.BILINEAR)
        photo = ImageTk.PhotoImage(image, master=self._root)
        self._canvas.configure(width=image.width, height=image.height)
        self._canvas.itemconfigure(self._item, image=photo)
        self._photo = photo  # Tk does not keep it alive
        self._root.update()

    def wait(self, until: Callable[[], bool]) -> None:
        """Keep the window responsive, with its last picture."""
        while not until():
            self._root.update()
            time.sleep(0.02)


class Targets(_Window):
    """A whole screen of mid grey, which lights the face as ordinary work does, with a dot or a picture to look at."""

    def __init__(self, on_close: Callable[[], None]) -> None:
        super().__init__("eyeline", on_close)
        self._canvas.configure(cursor="none")
        self._corner_px: tuple[int, int] | None = None
        self._fill((0, 0), self._screen_px)

    @property
    def size_px(self) -> tuple[int, int]:
        return self._canvas.winfo_width(), self._canvas.winfo_height()

    def move_to(self, corner_px: tuple[int, int] | None, size_px: tuple[int, int]) -> None:
        """Go to the monitor at this place on the desktop."""
        if corner_px and corner_px != self._corner_px:
            self._corner_px = corner_px
            self._root.attributes("-fullscreen", False)
            self._fill(corner_px, size_px)

    def show(self, share: tuple[float, float] | None, hint: str, settled: float = 1) -> None:
        """A ring closes on the dot while the eyes settle."""
        (width, height), canvas = self.size_px, self._canvas
        canvas.delete("all")
        canvas.create_text(width / 2, height * 0.55, text=hint, fill="white", font=("sans", -height // 36))
        if share:
            x, y, unit = share[0] * width, share[1] * height, height / 270
            for radius, colour in ((4 + 8 * max(1 - settled, 0), "white"), (1, "black")):
                canvas.create_oval(
                    *(at + side * radius * unit for side in (-1, 1) for at in (x, y)), fill=colour, width=0
                )
        self._root.update()

    def present(self, rgb: Pixels) -> None:
        """As large as fits and centred, which is where a report puts it."""
        from PIL import ImageTk

        if self._photo is None:
            self._photo = ImageTk.PhotoImage(ImageOps.contain(Image.fromarray(rgb), self.size_px), master=self._root)
            self._canvas.create_image(self.size_px[0] // 2, self.size_px[1] // 2, image=self._photo)
        self._root.update()

    def _fill(self, corner_px: tuple[int, int], size_px: tuple[int, int]) -> None:
        self._root.geometry("{}x{}+{}+{}".format(*size_px, *corner_px))
        self._root.update()
        self._root.attributes("-fullscreen", True)
        self._root.focus_force()
        time.sleep(0.3)  # the window manager answers in its own time
        self._root.update()
