"""The pixel formats, read by Pillow: any colour mode and depth, EXIF orientation, frames."""

import importlib
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from PIL import Image, ImageFile

from ..errors import BadImageError
from .alpha import flatten, flatten_palette
from .picture import MAX_PIXELS, Picture, Pixels, check_size, shrink, to_array, to_grey
from .plain_png import plain_png

MAX_FRAMES = 200

# Pillow's plugin for each format. Naming it spares importing all forty, and Pillow's own
# pixel limit, which is global and whose error does not give the picture's size.
_PLUGINS = {
    "PNG": "Png",
    "JPEG": "Jpeg",
    "JP2": "Jpeg2K",
    "GIF": "Gif",
    "TIFF": "Tiff",
    "BMP": "Bmp",
    "WEBP": "WebP",
    "AVIF": "Avif",
    "ICO": "Ico",
    "PNM": "Ppm",
}
_FAX_DPI = range(200, 205)  # across; its rows are 98, 196 or 391 to the inch
_ORIENTATION_TAG = 0x0112
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode_raster(data: bytes, kind: str) -> Picture:
    """The picture in a file whose format `sniff` gave as `kind`."""
    if kind == "PNG" and (picture := plain_png(data)):
        return picture
    with damage_named(kind):
        try:
            return _read(data, kind)
        except (OSError, SyntaxError, ValueError):
            from .repair import repaired

            if (whole := repaired(data, kind)) is None:
                raise
            return _read(whole, kind)


def _read(data: bytes, kind: str) -> Picture:
    image = open_raster(data, kind)
    # A HEIC file names its main picture, and the others are no frames.
    frames = 1 if kind == "HEIC" else getattr(image, "n_frames", 1)
    if frames > 1:
        return _fullest_frame(image, frames)
    # Viewers ignore the resolution in these formats, so only a fax's is believed.
    across, down = image.info.get("dpi", (1, 1))
    picture = to_picture(image)
    if round(across) not in _FAX_DPI:
        return picture
    return with_square_pixels(picture, across, down, _orientation(image))


def with_square_pixels(picture: Picture, across: float, down: float, orientation: int) -> Picture:
    """An upright picture, stretched if it was stored with more dots an inch one way."""
    if not (across > 0 and down > 0 and 1.02 < max(across / down, down / across) < 4.5):
        return picture
    if orientation in range(5, 9):
        across, down = down, across
    width, height = picture.size
    size = round(width * max(1, down / across)), round(height * max(1, across / down))
    check_size(*size)
    return picture._replace(pixels=cv2.resize(picture.pixels, size))


@contextmanager
def damage_named(kind: str) -> Iterator[None]:
    """Turns whatever a decoder raises into BadImageError, and keeps its warnings quiet."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except BadImageError:
        raise
    except Image.DecompressionBombError as error:
        raise BadImageError("the picture is too large; scale it down") from error
    except MemoryError as error:
        raise BadImageError("there is not enough memory to decode the picture") from error
    except Exception as error:  # Pillow's parsers raise nearly anything on damaged files
        cause = " ".join(str(error).split())
        raise BadImageError(f"the {kind} file is damaged or truncated ({cause})") from error


def open_raster(data: bytes, kind: str) -> ImageFile.ImageFile:
    """The file with its header read and its size checked, but no pixels decoded."""
    if kind == "HEIC":
        from pi_heif import HeifImageFile as reader
    else:
        module = importlib.import_module(f"PIL.{_PLUGINS[kind]}ImagePlugin")
        reader = getattr(module, f"{_PLUGINS[kind]}ImageFile")
    image: ImageFile.ImageFile = reader(io.BytesIO(data))
    check_size(*image.size)
    return image


def _fullest_frame(image: Image.Image, frames: int) -> Picture:
    """The frame with the most edge in it: an animation often starts or ends blank."""
    affordable = max(1, MAX_PIXELS // (image.width * image.height))
    best, most, chosen = None, -1.0, 0
    for frame in range(min(frames, MAX_FRAMES, affordable)):
        image.seek(frame)
        check_size(*image.size)
        picture = to_picture(image)
        grey = to_grey(shrink(picture.pixels, 256))
        edges = float(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).sum())
        if edges > most:
            best, most, chosen = picture, edges, frame
    assert best is not None
    return best._replace(notes=(f"frame {chosen + 1} of {frames} was read, as the fullest",))


def to_picture(image: Image.Image) -> Picture:
    image.load()
    # Pillow turns a TIFF upright by itself, and the other formats keep the tag in "exif".
    if image.info.get("exif"):
        image = upright(image, _orientation(image))
    mode = image.mode
    if mode == "P":
        return flatten_palette(image)
    if mode == "F" or mode.startswith("I"):
        return _deep_grey(to_array(image), image.info.get("transparency"))
    if image.has_transparency_data:
        return flatten(image)
    if mode in ("L", "RGB"):
        return Picture(to_array(image))
    return Picture(to_array(image.convert("L" if mode == "1" else "RGB")))


def upright(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else image


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(_ORIENTATION_TAG, 1))
    except Exception:  # viewers show a picture whose EXIF block is damaged, and so do we
        return 1


def _deep_grey(levels: Pixels, transparent_level: int | None) -> Picture:
    """16-bit, 32-bit or floating-point grey. Such files seldom use their whole range."""
    finite = np.nan_to_num(levels.astype(np.float32), copy=False, posinf=0, neginf=0)
    finite -= min(0.0, float(finite.min()))
    grey = cv2.convertScaleAbs(finite, alpha=255 / (float(finite.max()) or 1))
    if transparent_level is None:
        return Picture(grey)
    alpha = (levels != transparent_level).view(np.uint8) * np.uint8(255)
    return flatten(Image.fromarray(np.dstack([grey, alpha])))
