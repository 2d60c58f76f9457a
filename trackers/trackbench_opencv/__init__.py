"""OpenCV's trackers, as baselines."""

from trackbench_opencv.trackers import Boosting, Csrt, Kcf, Mil, Nano, Vit

__all__ = ["Boosting", "Csrt", "Kcf", "Mil", "Nano", "Vit"]
