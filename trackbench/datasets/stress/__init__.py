"""Real clips with one thing changed at a time: the built-in stresses, and other packages'."""

import re
from functools import cache
from importlib.metadata import entry_points

from trackbench.datasets.stress.base import LEVELS, Stress
from trackbench.datasets.stress.camera import CAMERA_MOTION, MOTION_CHANGE, SIZE_CHANGE
from trackbench.datasets.stress.scene import ILLUM_CHANGE, OCCLUSION
from trackbench.errors import TrackbenchError

_BUILT_IN = (MOTION_CHANGE, CAMERA_MOTION, ILLUM_CHANGE, OCCLUSION, SIZE_CHANGE)


@cache
def stresses() -> dict[str, Stress]:
    known = {stress.name: stress for stress in _BUILT_IN}
    for point in sorted(entry_points(group="trackbench.stresses"), key=lambda point: point.name):
        with TrackbenchError.instead_of(Exception, f"The stress {point.name} failed to import"):
            stress = point.load()
        if not isinstance(stress, Stress) or len(stress.levels) != len(LEVELS):
            raise TrackbenchError(
                f"The stress {point.name} is not a trackbench.Stress with three levels."
            )
        if stress.name in known or not re.fullmatch(r"(?!unstressed$)\w+", stress.name):
            raise TrackbenchError(
                f"The stress {point.name} needs a name of its own, in letters, digits and _, "
                f"and not {stress.name!r}."
            )
        known[stress.name] = stress
    return known
