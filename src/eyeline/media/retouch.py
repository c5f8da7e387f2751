"""Copy a photo with some pixels changed, and with its format, orientation and metadata as they were."""

import shutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin, PngImagePlugin

from eyeline.errors import EyelineError
from eyeline.files import drafted
from eyeline.media.photo import FORMATS
from eyeline.picture import Plane, array_plane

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
_KEPT = ("exif", "icc_profile", "xmp", "dpi", "comment", "progressive", "nclx_profile")


def retouch(source: Path, target: Path, edit: Callable[[list[Plane]], None] | None) -> None:
    format = Image.registered_extensions().get(target.suffix.lower())
    is_same_kind = target.suffix.lower() == source.suffix.lower()
    if format not in FORMATS and not is_same_kind:
        raise EyelineError(f"{target}: a photo's name should end in .jpg, .png, .heic, .webp or .tif")
    with drafted(target) as draft:
        if not edit and is_same_kind:
            shutil.copyfile(source, draft)
            return
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=FORMATS) as original:
            format = format or original.format
            orientation = original.getexif().get(ExifTags.Base.Orientation)
            upright = ImageOps.exif_transpose(original)
            if upright.mode not in ("L", "LA", "RGB", "RGBA", "I;16") or (format == "JPEG" and upright.mode != "L"):
                upright = upright.convert("RGBA" if upright.has_transparency_data and format != "JPEG" else "RGB")
            pixels = np.array(upright)
            if edit:
                edit([array_plane(pixels)])
            image = Image.fromarray(pixels)
            if orientation in _STORED and ExifTags.Base.Orientation in original.getexif():
                image = image.transpose(_STORED[orientation])
            image.save(draft, format, **_settings(original, format))


def _settings(original: Image.Image, format: str | None) -> dict[str, Any]:
    settings: dict[str, Any] = {key: original.info[key] for key in _KEPT if original.info.get(key)}
    if original.mode == "CMYK":
        settings.pop("icc_profile", None)  # it describes inks, and the copy is RGB
    if format == "JPEG" and isinstance(original, JpegImagePlugin.JpegImageFile) and original.mode != "CMYK":
        # With the same tables, blocks that were not touched come out almost as they went in.
        return settings | {"qtables": original.quantization, "subsampling": JpegImagePlugin.get_sampling(original)}
    if isinstance(original, PngImagePlugin.PngImageFile):
        settings["pnginfo"] = PngImagePlugin.PngInfo()
        for key, text in original.text.items():
            settings["pnginfo"].add_text(key, text)
    return settings | ({} if format == "TIFF" else {"quality": 95})
