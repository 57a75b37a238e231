"""Read a map's image as shades of grey."""

import re
import warnings
from pathlib import Path

import numpy as np

from explore_nav.errors import InputError
from explore_nav.maps.grid import check_size

WHITE = 255
_COMMENT = rb"#[^\r\n]*[\r\n]"
_PGM_HEADER = re.compile(rb"P([25])" + 3 * (rb"(?:\s|" + _COMMENT + rb")+(\d{1,12})") + rb"(\r?\n|\s)")
_MAX_HEADER_BYTES = 65_536
_MAX_BYTES_PER_TEXT_PIXEL = 8


def read_image(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Shades (uint8, top row first) and, if the image has transparency, which pixels are not opaque."""
    try:
        with path.open("rb") as file:
            header = _PGM_HEADER.match(file.read(_MAX_HEADER_BYTES))
        return (_read_pgm(path, header), None) if header else _read_with_pillow(path)
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"the image {path.name} cannot be read: {error}") from None


def _read_pgm(path: Path, header: re.Match[bytes]) -> np.ndarray:
    """Pillow 9.0 (Humble) refuses text PGMs and misreads those whose white is not 255."""
    width, height, white = (int(number) for number in header.group(2, 3, 4))
    check_size(height, width)
    count = height * width
    if count == 0 or not 0 < white < 2**16:
        raise ValueError(f"its header gives {width} x {height} pixels with {white} as white")
    with path.open("rb") as file:
        file.seek(header.end())
        if header[1] == b"5":
            pixels = np.fromfile(file, np.uint8 if white <= WHITE else ">u2", count)
        else:
            text = re.sub(_COMMENT, b" ", file.read(count * _MAX_BYTES_PER_TEXT_PIXEL + _MAX_HEADER_BYTES))
            if re.search(rb"[^\d\s]", text):
                raise ValueError("its pixels are not all whole numbers")
            pixels = np.fromstring(text.strip(), np.int64, sep=" ")[:count]
    if len(pixels) < count:
        raise ValueError(f"it is cut short, with {len(pixels):,} of {count:,} pixels")
    if pixels.max() > white:
        raise ValueError(f"it has a pixel of {pixels.max()}, above its white of {white}")
    return _to_eight_bits(pixels, white).reshape(height, width)


def _read_with_pillow(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    from PIL import Image, UnidentifiedImageError  # a robot, which only writes PGMs, is spared its memory

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our own limit is lower
        try:
            image = Image.open(path)
        except UnidentifiedImageError:
            raise InputError(f"{path.name} is not an image; use PGM, PNG or BMP") from None
        except Image.DecompressionBombError as error:
            raise ValueError(error) from None
        with image:
            check_size(image.height, image.width)
            if image.mode.startswith("I"):  # converting 16 bits to "L" would clip, not scale
                return _to_eight_bits(np.asarray(image).clip(0, 2**16 - 1), 2**16 - 1), None
            if "A" not in image.mode and "transparency" not in image.info:
                return np.asarray(image.convert("L")), None
            coloured = image.convert("RGBA")
            return np.asarray(coloured.convert("L")), np.asarray(coloured.getchannel("A")) < WHITE


def _to_eight_bits(pixels: np.ndarray, white: int) -> np.ndarray:
    return np.rint(np.linspace(0, WHITE, white + 1)).astype(np.uint8)[pixels]
