"""Numbers and bytes as the page's JSON holds them."""

import base64
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Data = dict[str, Any]


class Encoded(str):
    """Base64, whose slashes are no paths."""

    __slots__ = ()


def encoded(content: bytes) -> Encoded:
    return Encoded(base64.b64encode(content).decode())


def rounded(values: ArrayLike, decimals: int = 4) -> list[float | None]:
    """JSON has no NaN."""
    numbers = np.asarray(values, dtype=float).round(decimals).tolist()
    return [number if math.isfinite(number) else None for number in numbers]
