"""What the benefit network is shown of a piece of frontier: two small pictures and three measures."""

import numpy as np

from explore_nav.maps.canvas import Canvas
from explore_nav.maps.masks import disc
from explore_nav.maps.values import UNSEEN
from explore_nav.planning.frontiers import Curves
from explore_nav.planning.terrain import Terrain

PIECE_M = 1.5
CLEARANCES_M = (0.13, 0.45)  # that the network has been fitted to
SIDE = 32
PIXELS_M = (0.1, 0.3)  # a close picture and a wide one
FACING_M = 0.3
_ACROSS = np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2


def towards_unseen(canvas: Canvas, cells: np.ndarray) -> np.ndarray:
    """For each cell, the angle on the lattice in which most of the unseen round it lies."""
    offsets = disc(max(FACING_M / canvas.resolution, 1.5))
    rows, columns = ((canvas.read("view", cells[:, None] + offsets) == UNSEEN) @ offsets).T
    return np.arctan2(rows, columns)


def measure_pieces(curves: Curves, pieces: np.ndarray, middles: np.ndarray, terrain: Terrain) -> np.ndarray:
    """(piece, 3), each of about unit size: its length, its frontier's, and the room that the robot needs."""
    lengths = np.bincount(pieces) * terrain.canvas.resolution
    clearance = np.full(len(middles), 10 * np.clip(terrain.clearance, *CLEARANCES_M) - 2.5)
    return np.column_stack((np.log(lengths), np.log(curves.length[middles] + 0.1), clearance)).astype(
        np.float32
    )


def cut_patches(canvas: Canvas, cells: np.ndarray) -> np.ndarray:
    """(cell, scale, ahead, sideways), facing the unseen. A pixel is WALL before FLOOR before UNSEEN."""
    angles = towards_unseen(canvas, cells).astype(np.float32)[:, None, None]
    rows = np.sin(angles) * _ACROSS[:, None] + np.cos(angles) * _ACROSS
    columns = np.cos(angles) * _ACROSS[:, None] - np.sin(angles) * _ACROSS
    fine = max(round(PIXELS_M[0] / canvas.resolution), 1)
    wide = fine * max(round(PIXELS_M[1] / canvas.resolution / fine), 1)
    margin = int(0.72 * SIDE * PIXELS_M[1] / canvas.resolution / wide) + 2
    low, high = (cells.min(axis=0) // wide - margin) * wide, (cells.max(axis=0) // wide + margin + 1) * wide
    kinds, block = canvas.cut("view", low, high), 1

    patches = np.empty((len(cells), len(PIXELS_M), SIDE, SIDE), np.uint8)
    for scale, (metres, size) in enumerate(zip(PIXELS_M, (fine, wide), strict=True)):
        kinds, block = _greatest_in_blocks(kinds, size // block), size
        middles = ((cells - low + 0.5) / size).astype(np.float32)[..., None, None]
        step = metres / canvas.resolution / size
        patches[:, scale] = kinds.take(
            (middles[:, 0] + rows * step).astype(np.int32) * kinds.shape[1]
            + (middles[:, 1] + columns * step).astype(np.int32)
        )
    return patches


def _greatest_in_blocks(values: np.ndarray, size: int) -> np.ndarray:
    for _ in range(2):
        greatest = values[::size]
        for offset in range(1, size):
            greatest = np.maximum(greatest, values[offset::size])
        values = greatest.T
    return np.ascontiguousarray(values)
