"""Copy a photo with some pixels changed, and with its format, orientation and metadata as they were."""

import shutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin, PngImagePlugin

from eyeline.arrays import Pixels
from eyeline.errors import EyelineError
from eyeline.files import drafted
from eyeline.photo import FORMATS, pixels_of, save_image
from eyeline.picture import Picture, Plane, array_plane

_T = Image.Transpose
# For each EXIF orientation, the way back from upright to stored.
_STORED = {
    2: _T.FLIP_LEFT_RIGHT,
    3: _T.ROTATE_180,
    4: _T.FLIP_TOP_BOTTOM,
    5: _T.TRANSPOSE,
    6: _T.ROTATE_90,
    7: _T.TRANSVERSE,
    8: _T.ROTATE_270,
}
_HAS_EXIF = ("JPEG", "MPO", "PNG", "WEBP", "HEIF", "AVIF", "TIFF")
# These give all their metadata without being decoded.
_HEADED = ("JPEG", "MPO", "WEBP", "HEIF", "AVIF", "BMP", "PPM", "JPEG2000")
_KEPT = ("exif", "icc_profile", "xmp", "dpi", "comment", "progressive", "nclx_profile")


def retouch(source: Path, picture: Picture, target: Path, edit: Callable[[list[Plane]], None] | None) -> None:
    """`picture` is the source as it was read for tracking."""
    format = Image.registered_extensions().get(target.suffix.lower())
    is_same_kind = target.suffix.lower() == source.suffix.lower()
    if format not in FORMATS and not is_same_kind:
        raise EyelineError(f"{target}: a photo's name should end in .jpg, .png, .heic, .webp or .tif")
    with drafted(target) as draft:
        if not edit and is_same_kind:
            shutil.copyfile(source, draft)
            return
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=FORMATS) as original:
            format = format or original.format or "PNG"
            orientation = original.getexif().get(ExifTags.Base.Orientation)
            settings = _settings(original, source, format)
            pixels = _editable(original, picture, format)
            if edit:
                edit([array_plane(pixels)])
            image = Image.fromarray(pixels)
            # Pillow turns a TIFF upright as it loads, and then drops the tag.
            if orientation in _STORED and format in _HAS_EXIF and ExifTags.Base.Orientation in original.getexif():
                image = image.transpose(_STORED[orientation])
            try:
                save_image(image, draft, format, **settings)
            except (ValueError, RuntimeError) as error:
                raise EyelineError(f"{target}: cannot be written: {error}") from error


def _editable(original: Image.Image, picture: Picture, format: str) -> Pixels:
    """The pixels, as deep and with as much alpha as the format can take back."""
    if original.format in _HEADED and original.mode == "RGB" and not original.has_transparency_data:
        return picture.rgb()
    upright = ImageOps.exif_transpose(original)
    if upright.has_transparency_data and format not in ("JPEG", "PPM", "BMP"):
        return np.array(upright.convert("RGBA"))
    pixels = np.array(pixels_of(upright))
    return pixels if pixels.itemsize == 1 or format in ("PNG", "TIFF", "PPM") else (pixels >> 8).astype(np.uint8)


def _settings(original: Image.Image, source: Path, format: str) -> dict[str, Any]:
    settings: dict[str, Any] = {key: original.info[key] for key in _KEPT if original.info.get(key)}
    if original.mode == "CMYK":
        settings.pop("icc_profile", None)  # it describes inks, and the copy is RGB
    if original.format == "TIFF":
        settings["exif"] = _descriptive(original.getexif())
    if format == "JPEG" and isinstance(original, JpegImagePlugin.JpegImageFile):
        captions = (content for marker, content in original.applist if marker == "APP13")
        settings["extra"] = b"".join(b"\xff\xed" + (len(content) + 2).to_bytes(2) + content for content in captions)
        if original.mode != "CMYK":
            # With the same tables, blocks that were not touched come out almost as they went in.
            return settings | {"qtables": original.quantization, "subsampling": JpegImagePlugin.get_sampling(original)}
    if isinstance(original, PngImagePlugin.PngImageFile):
        settings["pnginfo"] = PngImagePlugin.PngInfo()
        for key, text in original.text.items():
            settings["pnginfo"].add_text(key, text)
        if gamma := original.info.get("gamma"):
            settings["pnginfo"].add(b"gAMA", round(gamma * 100_000).to_bytes(4))
    if format == "WEBP":
        # Pillow does not say whether a WebP was lossless, but only a lossy one has this chunk.
        settings["lossless"] = original.format != "JPEG" and b"VP8 " not in source.read_bytes()
    return settings | ({} if format == "TIFF" else {"quality": 95})


def _descriptive(tags: Image.Exif) -> bytes:
    """A TIFF's tags, without those that lay out its pixels."""
    kept, base = Image.Exif(), ExifTags.Base
    for tag in (
        base.ImageDescription,
        base.Make,
        base.Model,
        base.Software,
        base.DateTime,
        base.Artist,
        base.Copyright,
    ):
        if tag in tags:
            kept[tag] = tags[tag]
    for group in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
        if group in tags:
            kept[group] = tags.get_ifd(group)
    return kept.tobytes()
