"""Decoding and encoding one image, and bringing deeper ones to 8 bits."""

import io
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from trackbench import limits
from trackbench.errors import DataError
from trackbench.regions import Size
from trackbench.tracker import Frame

SAMPLED_FRAMES = 32
_FULL = 65535
_TOO_LARGE = (Image.DecompressionBombError, Image.DecompressionBombWarning)
_UNREADABLE = (OSError, ValueError, SyntaxError)


class ImageHeader(NamedTuple):
    size: Size
    """As the frame is shown."""
    is_turned: bool


class Scale(NamedTuple):
    """The values that become 0 and 255, in all the frames of a sequence."""

    low: float
    high: float

    @classmethod
    def fitting(cls, samples: Iterable[NDArray[Any]]) -> "Scale":
        """The range that the samples span, without stuck pixels where those would double it."""
        ranges, is_widened = [], True
        for image in samples:
            is_widened = is_widened and image.dtype == np.uint16 and not (image % 257).any()
            values = np.nan_to_num(image.astype(np.float32), nan=0, posinf=0, neginf=0)
            smooth = cv2.medianBlur(values, 3)
            ranges.append((values.min(), smooth.min(), smooth.max(), values.max()))
        if is_widened:  # 8 bits, stored in 16
            return cls(0, _FULL)
        lowest, low, _, _ = np.min(ranges, axis=0).tolist()
        _, _, high, highest = np.max(ranges, axis=0).tolist()
        if 0 < 2 * (high - low) < highest - lowest:
            return cls(low, high)
        return cls(lowest, highest) if highest > lowest else cls(0, _FULL)

    def applied(self, image: NDArray[Any]) -> Frame:
        levels = (image.astype(np.float32) - self.low) * (255 / (self.high - self.low))
        return cast(Frame, np.rint(np.nan_to_num(levels).clip(0, 255)).astype(np.uint8))


def decode_image(path: Path, *, reduced: bool = False) -> NDArray[Any]:
    """RGB at the file's own depth, turned as its EXIF says.

    With `reduced`, a JPEG is read whole but comes grey and small, which is much quicker.
    """
    with suppress(OSError, cv2.error):
        data = path.read_bytes()  # imread cannot open every path that Python can
        with suppress(*_UNREADABLE):  # OpenCV may read what Pillow cannot
            _open_header(path, io.BytesIO(data))
        flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
        if reduced and data.startswith(b"\xff\xd8"):
            flags = cv2.IMREAD_REDUCED_GRAYSCALE_8
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        if image is not None:
            check_pixels(path, image.shape[0] * image.shape[1])
            if image.ndim == 2:
                return cv2.merge([image] * 3)
            return cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=image)
    raise DataError(f"{path} is damaged, or is not an image that can be read.")


def encode_image(frame: Frame, suffix: str) -> bytes:
    """As a file of the type `suffix`. OpenCV writes a PNG several times as fast as Pillow."""
    return cv2.imencode(suffix, cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))[1].tobytes()


def decode_labels(path: Path) -> tuple[NDArray[Any], bool]:
    """A mask's indices, grey levels or colours as 0xRRGGBB, and whether they are indices."""
    try:
        with path.open("rb") as file:
            image = _open_header(path, file)
            if image.mode in ("P", "I", "I;16"):
                return np.asarray(image), True
            if image.mode in ("1", "L", "LA"):
                return np.asarray(image.convert("L")), False
            red, green, blue = np.moveaxis(np.asarray(image.convert("RGB"), dtype=np.int32), 2, 0)
    except _UNREADABLE as error:
        raise DataError(f"{path} is damaged, or is not an image that can be read.") from error
    is_grey = (red == green).all() and (red == blue).all()
    return red if is_grey else red << 16 | green << 8 | blue, False


def read_header(path: Path) -> ImageHeader | None:
    """None for a file that Pillow cannot open. OpenCV may still decode it."""
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            image = _open_header(path, file)
            if image.format == "TIFF":  # Pillow gives its size as shown
                return ImageHeader(image.size, _orientation(image) > 1)
            # Asking a PNG for EXIF that it lacks would decode it.
            turn = _orientation(image) if "exif" in image.info else 1
            return ImageHeader(image.size[::-1] if turn > 4 else image.size, turn > 1)
    except _UNREADABLE:
        return None


def check_pixels(path: Path | str, pixels: float) -> None:
    if pixels > limits.IMAGE_PIXELS:
        raise DataError(
            f"{path} is over the limit of {limits.IMAGE_PIXELS // 10**6} megapixels a frame."
        )


def _orientation(image: Image.Image) -> int:
    turn = image.getexif().get(ExifTags.Base.Orientation)
    return turn if isinstance(turn, int) and turn <= 8 else 1


def _open_header(path: Path, file: io.BufferedIOBase) -> Image.Image:
    try:
        image = Image.open(file)  # type: ignore[arg-type]
    except _TOO_LARGE:
        check_pixels(path, float("inf"))
    check_pixels(path, image.width * image.height)
    return image
