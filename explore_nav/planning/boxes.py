"""Gather scattered cells into a few boxes, so that work follows what changed."""

import numpy as np
from scipy import ndimage

from explore_nav.maps.masks import dilate

SMALL_BOX_TILES = 200  # each box has a fixed cost, so one this small is not worth splitting


def boxes_round(cells: np.ndarray, tile: int, gap: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Boxes of whole tiles, as cells (low, high), that hold all the cells. Tiles `gap` apart share a box."""
    if not len(cells):
        return []
    rows, columns = cells[:, 0] // tile, cells[:, 1] // tile
    first = np.array((rows.min(), columns.min()))
    shape = np.array((rows.max(), columns.max())) + 1 - first
    if shape[0] * shape[1] <= SMALL_BOX_TILES:
        return [(first * tile, (first + shape) * tile)]
    used = np.zeros(shape, bool)
    used[rows - first[0], columns - first[1]] = True
    groups, _ = ndimage.label(dilate(used, gap // 2))
    return [
        (
            (first + np.array((down.start, across.start))) * tile,
            (first + np.array((down.stop, across.stop))) * tile,
        )
        for down, across in ndimage.find_objects(groups * used)
    ]
