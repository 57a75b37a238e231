"""Find the closed doors, people and bars that cut the robot off from somewhere it wants to be."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from explore_nav.maps.masks import cells_of, dilate, disc, squared_distances
from explore_nav.maps.pose import Pose
from explore_nav.maps.values import UNSEEN, WALL
from explore_nav.planning.belief import ROOMY_CELLS
from explore_nav.planning.frontiers import cluster, middle_members
from explore_nav.planning.setbacks import Bars
from explore_nav.planning.situation import Situation
from explore_nav.planning.state_graph import NO_STATE
from explore_nav.planning.targets import group_targets

LEAST_WIDTH_M, LEAST_DOOR_M = 0.15, 0.35
REACH_M = 0.8  # beyond the robot's radius: how far from a blockage its two sides are looked for
WORTH_WAITING_M2 = 1.0
SAME_PLACE_M = 1.0


class Blockage(NamedTuple):
    position: np.ndarray
    lookout: np.ndarray  # a reachable position from which to watch it

    @property
    def watching_pose(self) -> Pose:
        across, along = (self.position - self.lookout)[::-1]
        return Pose(float(self.lookout[0]), float(self.lookout[1]), math.atan2(across, along))


def cut_off_states(situation: Situation, least_m2: float = WORTH_WAITING_M2) -> np.ndarray:
    """States out of reach with a frontier that hides so much floor."""
    graph, cells = situation.graph, situation.graph.terrain.frontier
    states = graph.states_at(cells)
    lost = (
        (states != NO_STATE) & np.isinf(situation.distances[states]) & ~graph.canvas.read("dismissed", cells)
    )
    targets = group_targets(graph, cells[lost], situation.sight)
    return targets.states[targets.benefit >= least_m2]


def find_blockages(situation: Situation, wanted: np.ndarray, or_frontier: bool = False) -> list[Blockage]:
    """Obstacles that were not always there and lie between the robot and a wanted state, nearest first.

    With `or_frontier`, also those that may hide a frontier.
    """
    graph, canvas = situation.graph, situation.graph.canvas
    if not (len(wanted) or or_frontier):
        return []
    movable = (
        graph.terrain.belief.appeared() | canvas["barred"] | (canvas["trail"] & (canvas["view"] == WALL))
    )
    cells = cells_of(movable) + canvas.corner
    if not len(cells):
        return []
    labels = cluster(cells)
    wide = np.bincount(labels) * canvas.resolution >= LEAST_WIDTH_M
    wide[labels[canvas.read("trail", cells)]] = True  # a speck there was no chair leg all along
    offsets = disc((graph.terrain.robot_radius + REACH_M) / canvas.resolution)
    driven = np.unique(canvas["state"][canvas["trail"]]) - 1
    found = []
    for label, middle in zip(np.flatnonzero(wide), cells[middle_members(cells, labels)][wide], strict=True):
        states = graph.states_at(middle + offsets)
        reachable = situation.in_range[states]
        if not reachable.any():
            continue
        beyond = np.unique(states[(states != NO_STATE) & np.isinf(situation.distances[states])])
        behind = situation.reached_from(beyond)
        # Floor that was only glimpsed through a door may have frontiers that people standing there hid.
        is_door = np.hypot(*np.ptp(cells[labels == label], axis=0)) * canvas.resolution >= LEAST_DOOR_M
        hides_new_floor = is_door and behind.any() and not behind[driven].any()
        if behind[wanted].any() or (
            or_frontier and (hides_new_floor or _crowds_a_frontier(situation, movable, middle + offsets))
        ):
            # The nearest side is the right one; stand well back on it, out of the way of a door.
            nearest = offsets[reachable.argmax()]
            side = offsets[reachable]
            lookout = middle + side[np.abs(side - 2.5 * nearest).sum(axis=1).argmin()]
            cost = situation.distances[graph.states_at(lookout)]
            found.append((cost, Blockage(canvas.centre_of(middle), canvas.centre_of(lookout))))
    return [blockage for _, blockage in sorted(found, key=lambda pair: pair[0])]


def _crowds_a_frontier(situation: Situation, movable: np.ndarray, around: np.ndarray) -> bool:
    """Whether only `movable` keeps the robot off a frontier worth waiting for, near the cells `around`."""
    graph, canvas, terrain = situation.graph, situation.graph.canvas, situation.graph.terrain
    low, high = around.min(axis=0), around.max(axis=0) + 1
    cells = terrain.frontier[((terrain.frontier >= low) & (terrain.frontier < high)).all(axis=1)]
    cells = cells[(graph.states_at(cells) == NO_STATE) & ~canvas.read("dismissed", cells)]
    if not len(cells):
        return False
    least = math.ceil(terrain.clearance / canvas.resolution)
    low, high = low - least, high + least
    window = canvas.window(low, high)
    view = canvas["view"][window]
    # Next to its frame, a door is not told from the wall.
    fixed = ((view == WALL) & ~dilate(movable[window], ROOMY_CELLS)) | terrain.limits.forbidden(
        canvas, low, high
    )
    parts, _ = ndimage.label((squared_distances(fixed, least) == least**2) & (view != UNSEEN))
    reached = parts[(parts > 0) & np.isfinite(situation.distances[canvas["state"][window] - 1])]
    cells = cells[np.isin(parts[tuple((cells - low).T)], reached)]
    return bool(group_targets(graph, cells, situation.sight).benefit.sum() >= WORTH_WAITING_M2)


class Vigil:
    """Wait at each blockage in turn, for as long as patience lasts."""

    def __init__(self) -> None:
        self._waited: dict[tuple[float, float], float] = {}
        self._place = (math.inf, math.inf)

    def keep(
        self, situation: Situation, blockages: list[Blockage], bars: Bars, elapsed: float
    ) -> Blockage | None:
        """The blockage to wait at now, or None when all are given up. Bars there are tried three times."""
        patience = situation.parameters.patience
        for blockage in blockages:
            x, y = blockage.position.tolist()
            self._place = next((old for old in self._waited if math.dist(old, (x, y)) < SAME_PLACE_M), (x, y))
            before = self._waited.setdefault(self._place, 0.0)
            if before >= patience:
                continue
            if math.dist(situation.pose.position, blockage.lookout) < SAME_PLACE_M:
                self._waited[self._place] = after = before + elapsed
                if any(before < share * patience <= after for share in (0.03, 0.3, 0.8)):
                    near = [
                        bar for bar in bars.standing if math.dist(bar.setback.position, (x, y)) < SAME_PLACE_M
                    ]
                    bars.lift(situation.graph.terrain, near)
            return blockage
        return None

    @property
    def place(self) -> np.ndarray:
        """Where the last blockage was first seen. Unlike its middle, this does not jitter."""
        return np.array(self._place)

    def could_not_get_there(self, patience: float) -> None:
        self._waited[self._place] += patience / 3
