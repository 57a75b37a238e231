"""The benefit E of a frontier: how much floor it probably hides, and whether it may lead on."""

import numpy as np

from explore_nav.maps.canvas import Canvas
from explore_nav.maps.masks import disc
from explore_nav.maps.values import UNSEEN, WALL
from explore_nav.planning.frontiers import Curves, trace_curves
from explore_nav.planning.network import predict
from explore_nav.planning.patches import PIECE_M, SIDE, cut_patches, measure_pieces
from explore_nav.planning.terrain import LACKING_STRIDE, Terrain

OPEN_CHANCE = 0.15  # a piece this likely to be an opening is taken for one
NARROW_CHANCE, NARROW_PIXELS = 0.07, 13  # the same for one between walls this close
LEAST_AREA_M2 = 1e-3
GLIMPSE_M, GLIMPSE_SAMPLES, OPEN_GLIMPSE_M2 = 1.0, 150, 0.6
PIECES_AT_ONCE = 32  # bounds the memory


def hidden_floor(terrain: Terrain, curves: Curves) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, its share of the floor behind it in m², and whether it is part of an opening."""
    canvas = terrain.canvas
    # Estimates are kept until the map changes round them, with a minus sign for openings.
    hidden, indices = canvas["hidden"].ravel(), canvas.flat(curves.cells)
    lacking = terrain.belief.is_lacking(indices)
    hidden[indices[lacking]] = (LACKING_STRIDE * canvas.resolution) ** 2
    if not hidden[indices].all():
        _renew(terrain, trace_curves(curves.cells[~lacking], canvas.resolution) if lacking.any() else curves)
    return np.abs(hidden[indices]), hidden[indices] < 0


def _renew(terrain: Terrain, curves: Curves) -> None:
    """Estimate each piece of frontier that has a cell without an estimate."""
    hidden, indices = terrain.canvas["hidden"].ravel(), terrain.canvas.flat(curves.cells)
    pieces, middles = curves.split(PIECE_M)
    due = np.unique(pieces[hidden[indices] == 0])
    measures, areas = measure_pieces(curves, pieces, middles, terrain), np.zeros(len(middles))
    for first in range(0, len(due), PIECES_AT_ONCE):
        batch = due[first : first + PIECES_AT_ONCE]
        areas[batch] = _estimate(terrain.canvas, curves.cells[middles[batch]], measures[batch])
    shares = (areas / np.bincount(pieces))[pieces]
    hidden[indices] = np.where(shares, shares, hidden[indices])


def _estimate(canvas: Canvas, cells: np.ndarray, measures: np.ndarray) -> np.ndarray:
    patches = cut_patches(canvas, cells)
    areas, chances = predict(patches, measures)
    # slam_toolbox leaves a doorway unknown if the beams through it hit nothing. Such floor is no guess.
    offsets = disc(GLIMPSE_M / canvas.resolution)
    around = cells[:, None] + offsets[:: max(len(offsets) // GLIMPSE_SAMPLES, 1)]
    glimpsed = canvas.read("glimpsed", around) & (canvas.read("view", around) == UNSEEN)
    known = glimpsed.mean(axis=1) * np.pi * GLIMPSE_M**2
    is_open = (chances > OPEN_CHANCE) | (known > OPEN_GLIMPSE_M2) | _spans_a_passage(patches, chances)
    return np.maximum(areas, np.maximum(known, LEAST_AREA_M2)) * np.where(is_open, -1, 1)


def _spans_a_passage(patches: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Whether each piece crosses a doorway or corridor with the unseen far ahead, or a likely narrow way."""
    middle = SIDE // 2
    walls = patches[:, 0] == WALL
    across, behind = walls[:, middle - 2 : middle + 2], walls[:, middle - 6 : middle - 4]
    lines = np.stack((across.any(axis=1), behind.any(axis=1)))
    outwards = np.stack((lines[..., middle - 1 :: -1], lines[..., middle:]), axis=-2)  # to the left and right
    to_ends, to_sides = np.where(outwards.any(axis=-1), outwards.argmax(axis=-1), middle)
    is_doorway = (outwards[0].sum(axis=-1) == middle - to_ends).all(axis=1)  # a gap in an unbroken wall
    is_corridor = (np.abs(to_sides - to_ends) <= 1).all(axis=1)
    leads_on = (patches[:, 1, middle + 2 : middle + 8, middle - 1 : middle + 1] == UNSEEN).all(axis=(1, 2))
    is_narrow_way = (to_ends.sum(axis=1) <= NARROW_PIXELS) & (chances > NARROW_CHANCE)
    is_narrow_way &= (patches[:, 0, middle + 2 :, middle - 2 : middle + 2] == UNSEEN).all(axis=(1, 2))
    return ((to_ends < middle).all(axis=1) & (is_doorway | is_corridor) & leads_on) | is_narrow_way
