"""Find the way to floor that was seen from afar, and that only a sliver of the unseen parts from ours."""

import numpy as np
from scipy import spatial

from explore_nav.maps.masks import disc
from explore_nav.maps.values import WALL
from explore_nav.planning.blockages import cut_off_states
from explore_nav.planning.situation import Situation

WIDEST_SLIVER_M, LEAST_HIDDEN_M2 = 1.0, 0.5
STEPS = 6


def crossing_to_island(situation: Situation) -> np.ndarray | None:
    """The nearest frontier cell from which a straight line may lead to a frontier that is out of reach."""
    graph, canvas, frontier = situation.graph, situation.graph.canvas, situation.graph.terrain.frontier
    ours = frontier[situation.approachable]
    if not len(ours) or not len(wanted := cut_off_states(situation, LEAST_HIDDEN_M2)):
        return None
    on_island = situation.reached_from(wanted)
    theirs = frontier[on_island[graph.states_at(frontier)]]
    widths, across = spatial.cKDTree(theirs).query(ours)
    near = widths * canvas.resolution < WIDEST_SLIVER_M
    lines = np.round(np.linspace(ours[near], theirs[across[near]], STEPS, axis=1)).astype(np.intp)
    swept = lines[:, :, None] + disc(graph.terrain.robot_radius / canvas.resolution)
    cells = ours[near][~(canvas.read("view", swept) == WALL).any(axis=(1, 2))]
    return cells[situation.cost_to(cells).argmin()] if len(cells) else None
