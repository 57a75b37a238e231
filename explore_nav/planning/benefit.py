"""The benefit E of a frontier: how much floor it probably hides.

Straight walls are continued into the unseen. What a frontier then shuts in with them is a pocket, such as
the shadow of a chair or the corner beside a door. Anything else is open, and may lead anywhere.
"""

import numpy as np
from scipy import ndimage

from explore_nav.maps.canvas import Canvas
from explore_nav.maps.masks import beside, disc
from explore_nav.planning.boxes import boxes_round
from explore_nav.planning.surroundings import Surroundings
from explore_nav.planning.terrain import LACKING_STRIDE, Terrain

LACKING_WEIGHT = 3.0  # this area is certain, where estimates of pockets run about three times too high
SURROUND_M = 3.2  # a pocket that reaches farther than this from its frontier counts as open
AREA_PER_GUESSED_WALL_M = 0.2  # a wall that was never seen may have a door in it


def hidden_areas(terrain: Terrain, cells: np.ndarray) -> np.ndarray:
    """Each frontier cell's share of the floor behind it, in m²; inf if open. Kept until the map changes."""
    canvas = terrain.canvas
    hidden, indices = canvas["hidden"].ravel(), canvas.flat(cells)
    hidden[indices[terrain.belief.is_lacking(indices)]] = (
        LACKING_STRIDE * canvas.resolution
    ) ** 2 * LACKING_WEIGHT
    due = cells[hidden[indices] == 0]
    for low, high in boxes_round(due, terrain.tile, gap=8):
        inside = due[((due >= low) & (due < high)).all(axis=1)]
        hidden[canvas.flat(inside)] = np.maximum(_estimate(canvas, inside), 1e-9)
    return hidden[indices]


def _estimate(canvas: Canvas, cells: np.ndarray) -> np.ndarray:
    around = Surroundings(canvas, cells, SURROUND_M)
    size, unseen, guessed = around.size, around.unseen, around.guessed
    pockets, count = ndimage.label(unseen & ~guessed)
    labels = pockets.ravel()
    areas = np.bincount(labels, minlength=count + 1) * size**2
    areas += (
        np.bincount(labels[beside(guessed).ravel()], minlength=count + 1) * size * AREA_PER_GUESSED_WALL_M
    )
    areas[pockets[(0, -1), :]] = areas[pockets[:, (0, -1)]] = np.inf
    areas[0] = 0

    strides = (pockets.shape[1], 1)
    neighbours = (around.coarse(cells) @ strides)[:, None] + disc(1.5) @ strides
    touched = labels[neighbours]
    pocket = touched[np.arange(len(cells)), areas[touched].argmax(axis=1)]
    shares = areas[pocket] / np.bincount(pocket)[pocket]
    # The robot fits here, so a guessed wall straight behind is more likely a doorway seen from the side.
    shares[(pocket == 0) & guessed.ravel()[neighbours].any(axis=1)] = np.inf
    return shares
