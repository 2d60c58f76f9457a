"""Which sequences of different benchmarks show the same video.

A name proves nothing: VOT2014's sphere is not VOT2016's, and DTB70's Car2 is not OTB's. Up to
VOT2019, these were matched by their lengths and by the paths of their true boxes.
"""

from functools import cache

# Within a family, one name is one video.
_FAMILIES = {
    **{f"vot{year}": "vot" for year in range(2015, 2023)},
    **dict.fromkeys(["uav123_10fps", "uav20l"], "uav123"),
}
_IN_2013_AND_2014 = "bicycle bolt david gymnastics sunshade torus woman"
_IN_2013_AND_TC128 = "bicycle cup diving hand iceskater juice sunshade torus"
_IN_OTB_AND_TC128 = """
    Basketball Board Bolt Boy CarDark CarScale Coke Couple Crossing David David3 Deer Diving Doll
    FaceOcc1 Football1 Girl Gym Ironman Lemming Liquor Matrix MotorRolling MountainBike Shaking
    Singer1 Singer2 Skating1 Skating2 Skiing Soccer Subway Tiger1 Tiger2 Trellis Walking Walking2
    Woman
"""
_OTHERS = """
    otb100/Basketball vot2014/basketball vot/basketball
    otb100/Bird2 tc128/Bird
    otb100/BlurCar1 vot/car1
    otb100/Board prost/board
    otb100/Bolt vot2013/bolt vot/bolt1
    otb100/Bolt2 vot/bolt2
    otb100/Box prost/box
    otb100/CarDark vot/car2
    otb100/CarScale vot2014/car
    otb100/Couple vot/pedestrian1
    otb100/David vot2013/david
    otb100/Diving vot2013/diving vot2014/diving
    otb100/FaceOcc1 vot2013/face
    otb100/Girl2 tc128/Girlmov vot/girl
    otb100/Human5 vot/pedestrian2
    otb100/Jogging tc128/Jogging vot2014/jogging
    otb100/Lemming prost/lemming
    otb100/Liquor prost/liquor
    otb100/Matrix vot/matrix
    otb100/MotorRolling vot2014/motocross vot/motocross1
    otb100/MountainBike vot2013/jump
    otb100/Shaking vot/shaking
    otb100/Singer1 vot2013/singer vot/singer1
    otb100/Singer2 vot/singer2
    otb100/Skating1 vot2014/skating
    otb100/Skating2 vot/iceskater2
    otb100/Soccer vot/soccer1
    otb100/Tiger2 vot/tiger
    otb100/Trellis vot2014/trellis
    otb100/Woman vot2013/woman
    vot2013/gymnastics vot/gymnastics1
    vot2013/hand vot2014/hand1
    vot2014/fernando vot/fernando
    vot2014/fish2 vot/fish2
    vot2014/hand2 vot/hand
    vot/marathon vot/marathon6
"""


def shared_name(spelling: str) -> str:
    """For `<benchmark>/<video>`, the name that all copies of that video have in common."""
    benchmark, _, video = spelling.partition("/")
    name = f"{_FAMILIES.get(benchmark, benchmark)}/{video}"
    return min(_copies().get(name, {name}))


@cache
def _copies() -> dict[str, set[str]]:
    groups = [line.split() for line in _OTHERS.splitlines()]
    groups += [[f"vot2013/{name}", f"vot2014/{name}"] for name in _IN_2013_AND_2014.split()]
    groups += [[f"vot2013/{name}", f"tc128/{name.title()}"] for name in _IN_2013_AND_TC128.split()]
    groups += [[f"otb100/{name}", f"tc128/{name}"] for name in _IN_OTB_AND_TC128.split()]
    copies: dict[str, set[str]] = {}
    for group in groups:
        joined = set(group).union(*(copies.get(name, ()) for name in group))
        copies |= dict.fromkeys(joined, joined)
    return copies
