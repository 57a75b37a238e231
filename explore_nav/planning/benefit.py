"""The benefit E of a frontier: how much floor it probably hides.

Straight walls are continued into the unseen. What a frontier then shuts in with them is a pocket, such as
the shadow of a chair or the corner beside a door. Anything else is open, and may lead anywhere.
"""

import os

import numpy as np
from scipy import ndimage

from explore_nav.maps.canvas import Canvas
from explore_nav.maps.masks import beside, cells_of, dilate
from explore_nav.maps.values import FLOOR, UNSEEN, WALL
from explore_nav.planning.boxes import boxes_round
from explore_nav.planning.terrain import Terrain


def K(n: str, d: float) -> float:  # TUNE
    return float(os.environ.get(n, d))


COARSE_M = 0.1
SURROUND_M = 3.2  # a pocket that reaches farther than this from what changed counts as open
LEAST_WALL_M, LONGEST_WALL_M = K("LW", 0.4), 1.2
CONTINUATION_M = K("CONT", 2.5)
OPEN_DEPTH_M = K("OPEN", 8.0)  # an open frontier is taken to hide this much for each metre of its length
AREA_PER_GUESSED_WALL_M = K("GW", 0.3)  # a wall that was never seen may have a door in it
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_DIRECTIONS = np.column_stack((np.sin(_ANGLES), np.cos(_ANGLES)))


def hidden_areas(terrain: Terrain, cells: np.ndarray) -> np.ndarray:
    """Each frontier cell's share of the floor behind it, in m². It is kept until the map changes nearby."""
    canvas = terrain.canvas
    hidden, indices = canvas["hidden"].ravel(), canvas.flat(cells)
    due = cells[hidden[indices] == 0]
    for low, high in boxes_round(due, terrain.tile, gap=8):
        inside = due[((due >= low) & (due < high)).all(axis=1)]
        hidden[canvas.flat(inside)] = np.maximum(_estimate(canvas, inside), 1e-9)
    return hidden[indices]


def _estimate(canvas: Canvas, cells: np.ndarray) -> np.ndarray:
    scale = max(round(COARSE_M / canvas.resolution), 1)
    size = scale * canvas.resolution
    surround = round(SURROUND_M / size)
    first = np.maximum(cells.min(axis=0) // scale - surround, -(-canvas.corner // scale))
    last = np.minimum(cells.max(axis=0) // scale + surround, (canvas.corner + canvas.shape) // scale)
    walls, unseen = _coarsen(canvas["view"][canvas.window(first * scale, last * scale)], scale)
    floor = ~(walls | unseen)
    guessed = _continue_walls(walls, unseen, floor, size)

    pockets, count = ndimage.label(unseen & ~guessed)
    labels = pockets.ravel()
    areas = np.bincount(labels, minlength=count + 1) * size**2
    areas += (
        np.bincount(labels[beside(guessed).ravel()], minlength=count + 1) * size * AREA_PER_GUESSED_WALL_M
    )
    areas[pockets[(0, -1), :]] = areas[pockets[:, (0, -1)]] = np.inf
    areas[0] = 0

    width = pockets.shape[1]
    around = ((cells // scale - first) @ (width, 1))[:, None] + (
        np.mgrid[-1:2, -1:2].reshape(2, -1).T @ (width, 1)
    )
    touched = labels[around]
    pocket = touched[np.arange(len(cells)), areas[touched].argmax(axis=1)]
    shares = areas[pocket] / np.bincount(pocket)[pocket]
    open_share = OPEN_DEPTH_M * canvas.resolution
    # The robot fits here, so a guessed wall straight behind is more likely a doorway seen from the side.
    shares[(pocket == 0) & guessed.ravel()[around].any(axis=1)] = open_share * K("DOOR", 1)
    return np.minimum(shares, open_share)


def _coarsen(view: np.ndarray, scale: int) -> tuple[np.ndarray, np.ndarray]:
    kinds = view[::scale]
    for offset in range(1, scale):
        kinds = np.maximum(kinds, view[offset::scale])
    coarse = kinds[:, ::scale]
    for offset in range(1, scale):
        coarse = np.maximum(coarse, kinds[:, offset::scale])
    assert UNSEEN < FLOOR < WALL
    return coarse == WALL, coarse == UNSEEN


def _continue_walls(walls: np.ndarray, unseen: np.ndarray, floor: np.ndarray, size: float) -> np.ndarray:
    """The mask of unseen cells on the straight continuation of a wall that ends at a frontier."""
    back, ahead = round(LONGEST_WALL_M / size), round(CONTINUATION_M / size)
    pad = max(back, ahead) + 1
    ends = cells_of(walls & dilate(unseen & beside(floor))) + pad
    walls, unseen = np.pad(walls, pad), np.pad(unseen, pad)
    guessed = np.zeros_like(walls)
    width = walls.shape[1]
    rays = np.round(_DIRECTIONS[:, None] * np.arange(1, pad)[:, None]).astype(np.intp) @ (width, 1)
    starts = ends @ (width, 1)

    # A wall's direction is that in which it runs on longest from its end.
    behind = walls.ravel()[starts[:, None, None] - rays[:, :back]]
    runs = np.where(behind.all(axis=2), back, behind.argmin(axis=2))
    scores = 3 * runs + np.roll(runs, 1, axis=1) + np.roll(runs, -1, axis=1)
    direction = scores.argmax(axis=1)
    straight = runs[np.arange(len(starts)), direction] * size >= LEAST_WALL_M - 1e-6
    lines = starts[straight, None] + rays[direction[straight], :ahead]
    passable = unseen.ravel()[lines]
    passable[:, :2] |= walls.ravel()[lines[:, :2]]
    guessed.ravel()[lines[np.logical_and.accumulate(passable, axis=1)]] = True
    return (guessed & unseen)[pad:-pad, pad:-pad]
