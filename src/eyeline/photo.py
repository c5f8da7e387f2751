"""Photos through Pillow: read upright, with what their EXIF says about the lens, and encoded in memory."""

import base64
import io
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from eyeline.arrays import Pixels
from eyeline.errors import InputError
from eyeline.files import opened_input, printable
from eyeline.picture import ArrayPicture

MAX_PHOTO_MEGAPIXELS = 175
FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP", "PPM", "GIF", "JPEG2000")
# In these, further pictures are frames. In the rest they are previews, depth maps or pages.
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")

pillow_heif.register_heif_opener()


class Photo(NamedTuple):
    picture: ArrayPicture
    focal_35mm: float | None


def read_rgb(path: Path) -> Pixels:
    return require_photo(path).picture.rgb()


def require_photo(path: Path) -> Photo:
    """For a file that has to be one."""
    if photo := read_photo(path):
        return photo
    raise InputError(printable(path), "is not a photo")


def read_photo(path: Path) -> Photo | None:
    """The photo in a file, or None if it is an animation or no picture at all."""
    name = printable(path)
    too_large = InputError(name, f"past the limit of {MAX_PHOTO_MEGAPIXELS} megapixels a photo")
    try:
        with (
            opened_input(path) as file,
            warnings.catch_warnings(action="ignore"),
            Image.open(file, formats=FORMATS) as image,
        ):
            if image.format in _ANIMATED and getattr(image, "is_animated", False):
                return None
            if image.width * image.height > MAX_PHOTO_MEGAPIXELS * 1e6:
                raise too_large
            focal_mm = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
            ImageOps.exif_transpose(image, in_place=True)
            picture = ArrayPicture(pixels_of(image))
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(name, f"truncated or damaged ({' '.join(str(error).split())})") from error
    return Photo(picture, focal_mm if isinstance(focal_mm, int) and focal_mm > 0 else None)


def check_size(data: bytes, path: Path, max_megapixels: float) -> None:
    """Refuse by its header a picture that another library would unpack whole."""
    too_large = InputError(printable(path), f"past the limit of {max_megapixels} megapixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > max_megapixels * 1e6:
                raise too_large
    except UnidentifiedImageError:
        pass  # such as a TIFF of doubles, which that library may know
    except Image.DecompressionBombError as error:
        raise too_large from error


def pixels_of(image: Image.Image) -> Pixels:
    # Pillow's own conversion clips deep grey at 255.
    if image.mode.startswith("I"):
        return np.asarray(image).astype(np.uint16)
    if image.mode == "F":
        values = np.nan_to_num(np.asarray(image)).clip(0)
        return np.asarray(values * (255 / max(values.max(), 1)), np.uint8)
    return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))


def file_bytes(image: Image.Image, format: str, **settings: object) -> bytes:
    image.save(file := io.BytesIO(), format, **settings)
    return file.getvalue()


def save_image(image: Image.Image, path: Path, format: str, **settings: object) -> None:
    """Pillow's own `save` does not notice a short write, so a disk that fills would leave it cut."""
    path.write_bytes(file_bytes(image, format, **settings))


def data_url(image: Image.Image, format: str, **settings: object) -> str:
    return f"data:image/{format.lower()};base64,{base64.b64encode(file_bytes(image, format, **settings)).decode()}"
