"""Frontier cells grouped into the stretches that one pass of the lidar takes in."""

from typing import NamedTuple

import numpy as np

from explore_nav.planning.benefit import hidden_floor
from explore_nav.planning.frontiers import trace_curves
from explore_nav.planning.state_graph import StateGraph

# In lidar ranges. Aiming at the middle of such a stretch keeps the robot well away from the
# wall or the earlier lane at its end, where aiming at the end itself would waste half the view.
STRETCH = 1.3


class Targets(NamedTuple):
    """Stretches of frontier, each with one cell to drive to."""

    cells: np.ndarray
    states: np.ndarray
    positions: np.ndarray
    benefit: np.ndarray  # E, in m²
    is_open: np.ndarray  # the robot may well be able to drive through it into unseen space

    def subset(self, which: np.ndarray) -> "Targets":
        return Targets(*(column[which] for column in self))


def group_targets(graph: StateGraph, cells: np.ndarray, sight: float) -> Targets:
    """`sight` is the lidar's range in metres."""
    canvas = graph.canvas
    if not len(cells):
        return Targets(cells, np.empty(0, np.intp), np.empty((0, 2)), np.empty(0), np.empty(0, bool))
    curves = trace_curves(cells, canvas.resolution)
    stretches, middles = curves.split(STRETCH * sight)
    areas, is_open = hidden_floor(graph.terrain, curves)
    aims = cells[middles]
    return Targets(
        aims,
        graph.states_at(aims),
        canvas.centre_of(aims),
        np.bincount(stretches, areas),
        np.bincount(stretches, is_open) > 0,
    )
