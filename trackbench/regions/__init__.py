"""Boxes, polygons and masks: their conversions and their overlaps."""

from trackbench.regions.boxes import (
    Flags,
    Floats,
    Indices,
    Size,
    has_area,
    overlap,
    padded,
    round_half_away,
    shifted,
    whole_pixels,
)
from trackbench.regions.masks import EncodedMask, EncodedMasks, Mask, Region, parse_regions
from trackbench.regions.polygons import corners_of, equal_area_boxes
