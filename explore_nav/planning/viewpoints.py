"""Where to look at a frontier from: often a doorway, or a place that lies on the way anyhow."""

import numpy as np
from scipy import ndimage

from explore_nav.maps.masks import cells_of, dilate
from explore_nav.planning.situation import Situation
from explore_nav.planning.surroundings import K, Surroundings
from explore_nav.planning.terrain import EASY

DEPTH_M = K("DEPTH", 1.5)  # of the unseen behind a frontier, which a viewpoint must take in
REACH_M = K("VREACH", 4.0)
TRUSTED_SIGHT = K("TRUST", 0.9)
ENOUGH_SEEN = K("ENOUGH", 0.85)  # of what the best viewpoint sees
LEAST_MOVE_M = 0.5
SPACING_CELLS, SAMPLES = 3, 14
_ANGLES = np.linspace(-np.pi, np.pi, 72, endpoint=False) + np.pi / 72
_DIRECTIONS = np.column_stack((np.sin(_ANGLES), np.cos(_ANGLES)))


def best_viewpoint(situation: Situation, frontier: np.ndarray, onward: np.ndarray) -> np.ndarray | None:
    """The cell that sees behind these frontier cells with the least detour on the way to the cell `onward`."""
    graph = situation.graph
    around = Surroundings(graph.canvas, frontier, REACH_M)
    hidden = _sample_behind(around, around.coarse(frontier))
    grid = np.mgrid[: around.walls.shape[0] : SPACING_CELLS, : around.walls.shape[1] : SPACING_CELLS]
    places = grid.reshape(2, -1).T
    cells = (places + around.first) * around.scale
    effort = graph.canvas.read("effort", cells)
    usable = (effort > 0) & (effort <= 2 * EASY) & situation.permitted[graph.states_at(cells)]
    places, cells = places[usable], cells[usable]
    if not len(hidden) or not len(cells):
        return None

    seen = _visible(around, hidden, places, TRUSTED_SIGHT * situation.sight).mean(axis=0)
    cells = cells[seen >= ENOUGH_SEEN * seen.max()]
    there = situation.cost_to(cells)
    if seen.max() < 0.4 or there.min() < K("LEASTMOVE", 0.15):
        return None  # what should be in view from here is not, so the guess is wrong
    totals = (
        K("VFIRST", 1.05) * there
        + graph.costs_from(onward, cells)
        + K("VTURN", 0.3) * situation.turn_to(graph.canvas.centre_of(cells))
    )
    return cells[totals.argmin()]


def _sample_behind(around: Surroundings, frontier: np.ndarray) -> np.ndarray:
    """A few coarse cells, evenly spread over the unseen that adjoins the frontier."""
    depth = round(DEPTH_M / around.size)
    low = np.maximum(frontier.min(axis=0) - depth, 0)
    window = tuple(map(slice, low, frontier.max(axis=0) + depth + 1))
    open_space = (around.unseen & ~around.guessed)[window]
    edge = np.zeros_like(open_space)
    edge[tuple((frontier - low).T)] = True
    edge = dilate(edge)
    parts, count = ndimage.label(open_space & dilate(edge, depth - 1))
    adjoins = np.zeros(count + 1, bool)
    adjoins[parts[edge]], adjoins[0] = True, False
    cells = cells_of(adjoins[parts]) + low
    return cells[np.linspace(0, len(cells) - 1, min(SAMPLES, len(cells))).astype(np.intp)]


def _visible(around: Surroundings, sources: np.ndarray, places: np.ndarray, sight: float) -> np.ndarray:
    """(sources, places): whether each is in the other's view, by a fan of rays from each source."""
    blocked = around.walls | around.guessed
    steps = min(round(sight / around.size), round((REACH_M + DEPTH_M) / around.size))
    rays = np.round(_DIRECTIONS[:, None] * np.arange(1, steps + 1)[:, None]).astype(np.intp)
    strides = (blocked.shape[1], 1)
    # A ray that leaves the window meets nonsense, but only beyond every place in its direction.
    met = dilate_down(blocked).ravel().take((sources @ strides)[:, None, None] + rays @ strides, mode="clip")
    lengths = np.where(met.any(axis=2), met.argmax(axis=2), steps)
    down, across = places[:, 0] - sources[:, :1], places[:, 1] - sources[:, 1:]
    ray = ((np.arctan2(down, across) + np.pi) * (len(_ANGLES) / (2 * np.pi))).astype(np.intp) % len(_ANGLES)
    return down * down + across * across <= np.take_along_axis(lengths, ray, axis=1) ** 2


def dilate_down(mask: np.ndarray) -> np.ndarray:
    """Thick enough that no ray slips between two cells that meet at a corner."""
    thick = mask.copy()
    thick[1:] |= mask[:-1] & (np.roll(mask[1:], 1, axis=1) | np.roll(mask[1:], -1, axis=1))
    return thick
