"""The survey's MDP: the states near home, with sure moves over open floor and doubtful ones through doors."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse, spatial
from scipy.sparse import csgraph

from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.masks import cells_of, disc
from explore_nav.maps.pose import Pose
from explore_nav.maps.values import WALL, grid_values
from explore_nav.parameters import Parameters
from explore_nav.planning.belief import ONCE_OPEN
from explore_nav.planning.doorways import find_doorways
from explore_nav.planning.experience import Experience
from explore_nav.planning.frontiers import cluster
from explore_nav.planning.state_graph import NO_STATE, StateGraph, new_graph
from explore_nav.planning.terrain import TILE_M
from explore_nav.planning.trip import ESCAPE_M
from explore_nav.reach.method import Transitions
from explore_nav.reach.problem import State

STAND_OFF_M = 0.5  # beyond the robot's radius: a robot nearer than this would hold a door open
LONGEST_PASSAGE_M = 4.5
LEAST_SHORT_CUT_M = 3.0  # an obstruction that costs no longer a detour is simply driven round
SAME_PASSAGE_M = 0.8
SURE = 1e6  # the count of a move that the map vouches for
MOST_EXPLORING_TRIES = 3.0  # exploring avoids a door that it sees shut, so its sample is not a fair one
POSSIBLE = 0.01  # the count that names an outcome without making it likely


class Passage(NamedTuple):
    """A doubtful move. It either arrives, or leaves the robot where it was."""

    start: np.ndarray
    end: np.ndarray
    door: np.ndarray  # the middle of what may stand in the way
    cost: float  # by D, with the door open

    def pose_at(self, position: np.ndarray) -> Pose:
        across, along = (self.end - self.start)[::-1]
        return Pose(float(position[0]), float(position[1]), math.atan2(across, along))


class Places:
    """A place is a state of the map as it is with every door open. `moves` lists where each may lead."""

    def __init__(
        self, live: StateGraph, home: Pose, obstructions: np.ndarray, parameters: Parameters
    ) -> None:
        grid, graph = _with_doors_open(live, home, obstructions, parameters)
        self._graph = graph
        self.home = graph.nearest_place(home.position, ESCAPE_M)[0]
        self.positions = graph.positions(np.arange(len(graph.cells)))
        self.obstructed = spatial.cKDTree(
            np.vstack((obstructions, _shut_now(live), find_doorways(grid, parameters.robot_radius)))
        )
        self.moves: dict[int, list[int]] = {}
        self.passages: dict[tuple[int, int], Passage] = {}
        self.sure_moves: dict[State, float] = {}  # from home, to each place that needs no doubtful move
        self._shown_as = np.arange(len(graph.cells))
        if self.home != NO_STATE:
            self._join(parameters)

    @property
    def actions(self) -> int:
        return max(1, *map(len, self.moves.values()))

    def nearest(self, position: np.ndarray) -> int:
        """The place that stands for a position: home, if it lies beyond them all."""
        state = self._graph.nearest_place(position, ESCAPE_M)[0]
        place = int(self._shown_as[state]) if state != NO_STATE else NO_STATE
        return place if place in self.moves else self.home

    def counts(self, experience: Experience) -> Transitions:
        """The prior: from the map for sure moves, and for doubtful ones from what happened there."""
        counts: dict[tuple[State, int, State], float] = {}
        actions = self.actions
        for place, ends in self.moves.items():
            for action, end in enumerate(ends + [place] * (actions - len(ends))):
                if (place, end) in self.passages:
                    passed, failed = _evidence(self.passages[place, end], experience) + POSSIBLE
                    counts[place, action, end], counts[place, action, place] = passed, failed
                else:
                    counts[place, action, end] = SURE
        return counts

    def paint(self, reliable: set[State]) -> Grid:
        """0 in these places, 100 in the others, and unknown where the robot's centre cannot be."""
        canvas = self._graph.canvas
        values = np.append(
            UNKNOWN, np.where([place in reliable for place in self._shown_as.tolist()], FREE, OCCUPIED)
        )
        return Grid(values.astype(np.int8)[canvas["state"]], canvas.resolution, canvas.pose_of(canvas.corner))

    def _join(self, parameters: Parameters) -> None:
        goals, size = self._graph.goals, len(self.positions)
        allowed = goals.distances(self.home) + TILE_M <= (parameters.max_distance_from_home or math.inf)
        starts, slots = np.nonzero(np.isfinite(goals.costs))
        ends, costs = goals.successors[starts, slots], goals.costs[starts, slots]
        inside = allowed[starts] & allowed[ends]

        def edges(chosen: np.ndarray) -> sparse.csr_matrix:
            return sparse.csr_matrix((costs[chosen], (starts[chosen], ends[chosen])), (size, size))

        room = self.obstructed.query(self.positions)[0] - parameters.robot_radius
        is_clear = room > parameters.safety_margin
        is_clear[self.home] = True
        lines = np.linspace(self.positions[starts], self.positions[ends], 24)
        misses = self.obstructed.query(lines)[0].min(axis=0) > parameters.robot_radius
        # A state may reach through a doorway, and then a move that seems to cross the wall uses the door.
        canvas = self._graph.canvas
        crosses_wall = (canvas.read("view", canvas.cell_of(lines)) == WALL).any(axis=0)
        misses &= ~crosses_wall | (np.minimum(room[starts], room[ends]) > TILE_M)
        is_sure = inside & is_clear[starts] & is_clear[ends] & misses
        sure, everything = edges(is_sure), edges(inside)
        brinks = np.flatnonzero(allowed & is_clear & self._graph.alive & (room < STAND_OFF_M + TILE_M))
        self._add_passages(brinks, room[brinks] < STAND_OFF_M, sure, everything)
        pairs = list(self.passages)

        # No policy reaches within L expected moves what is more than L moves away.
        joined = sure + sparse.csr_matrix((np.ones(len(pairs)), np.reshape(pairs, (-1, 2)).T), (size, size))
        hops, sure_hops = (
            csgraph.dijkstra(moves, indices=self.home, unweighted=True) for moves in (joined, sure)
        )
        is_near = hops <= parameters.survey_radius
        for place in np.flatnonzero(is_near).tolist():
            row = joined.indices[joined.indptr[place] : joined.indptr[place + 1]]
            self.moves[place] = row[is_near[row]].tolist()
            if sure_hops[place] <= parameters.survey_radius:
                self.sure_moves[place] = float(sure_hops[place])
        self._shown_as = csgraph.dijkstra(
            everything, indices=np.flatnonzero(is_clear), min_only=True, return_predecessors=True
        )[2]

    def _add_passages(
        self, brinks: np.ndarray, too_near: np.ndarray, sure: sparse.csr_matrix, everything: sparse.csr_matrix
    ) -> None:
        """One each way through each obstruction that matters: every further one would need its own tries."""
        if not len(brinks):
            return
        through = csgraph.dijkstra(everything, indices=brinks, limit=LONGEST_PASSAGE_M)[:, brinks]
        around = csgraph.dijkstra(sure, indices=brinks, limit=LONGEST_PASSAGE_M + LEAST_SHORT_CUT_M)[
            :, brinks
        ]
        pairs = np.argwhere(np.triu(around > through + LEAST_SHORT_CUT_M, 1))
        points = self.obstructed.data
        doors, served = cluster(self._graph.canvas.cell_of(points)), set()
        # The best is short, stands back from the door, and runs straight, so that the door is in view.
        lengths = through[tuple(pairs.T)]
        bends = lengths - np.hypot(*np.diff(self.positions[brinks[pairs]], axis=1)[:, 0].T)
        for one, other in pairs[np.argsort(lengths + bends + too_near[pairs].sum(axis=1), kind="stable")]:
            near, far = brinks[[one, other]].tolist()
            start, end = self.positions[near], self.positions[far]
            door = doors[self.obstructed.query((start + end) / 2)[1]]
            # A second one through the same door is only for a place that would else be cut off.
            detour = around[one, other] - through[one, other]
            if math.isinf(detour) or (door not in served and detour > LEAST_SHORT_CUT_M):
                served.add(door)
                passage = Passage(start, end, points[doors == door].mean(axis=0), through[one, other])
                self.passages[near, far] = passage
                self.passages[far, near] = passage._replace(start=end, end=start)
                via = around[:, one, None] + through[one, other] + around[other]
                around = np.minimum(around, np.minimum(via, via.T))


def _shut_now(graph: StateGraph) -> np.ndarray:
    """The positions of obstacles on what was open floor, also those seen only from afar."""
    canvas = graph.canvas
    was_open = (canvas["openness"] == ONCE_OPEN) | canvas["trail"]
    return canvas.centre_of(cells_of((canvas["view"] == WALL) & was_open) + canvas.corner)


def _with_doors_open(
    live: StateGraph, home: Pose, obstructions: np.ndarray, parameters: Parameters
) -> tuple[Grid, StateGraph]:
    canvas, tile = live.canvas, live.terrain.tile
    reach = int((2 * TILE_M * parameters.survey_radius + LONGEST_PASSAGE_M) / canvas.resolution)
    centre = canvas.cell_of(home.position)
    low = np.maximum((centre - reach) // tile * tile, canvas.corner)
    window = canvas.window(low, centre + reach)
    view, trail = canvas["view"][window], canvas["trail"][window]
    cells = grid_values(view)
    grid = Grid(cells, canvas.resolution, canvas.pose_of(low))

    # Where the robot has driven through what is now a wall, there is a door at least as wide as itself.
    crossed = cells_of(trail & (view == WALL))[:, None] + disc(parameters.robot_radius / grid.resolution + 1)
    stood = grid.cell_of(obstructions)[:, None] + disc(1.5)
    appeared = cells_of(canvas["roomy"][window] & (view == WALL))
    opened = np.vstack((crossed.reshape(-1, 2), stood.reshape(-1, 2), appeared))
    cells[tuple(opened[grid.contains(opened)].T)] = FREE

    graph = new_graph(parameters, grid)
    graph.terrain.limits = live.terrain.limits
    graph.terrain.belief.add_map(grid, parameters.occupied_threshold)
    if trail.any():
        graph.terrain.set_cells("trail", cells_of(trail), True)
    graph.update(graph.terrain.refresh())
    return grid, graph


def _evidence(passage: Passage, experience: Experience) -> np.ndarray:
    """How often it was passed, and how often that failed: in surveys, and before them."""
    frame = passage.pose_at(passage.door)
    tries = experience.tries
    same = (np.hypot(*(tries[:, :2] - passage.door).T) < SAME_PASSAGE_M) & (
        np.cos(tries[:, 2] - frame.yaw) > 0
    )
    surveyed = np.array((tries[same, 3].sum(), (1 - tries[same, 3]).sum()))

    track = frame.to_local(experience.track)
    is_near = np.hypot(*track[1:].T) < SAME_PASSAGE_M
    crossings = np.count_nonzero((track[:-1, 0] < 0) & (track[1:, 0] >= 0) & is_near)
    obstructions = experience.obstructions
    spells = obstructions[np.hypot(*(obstructions[:, :2] - passage.door).T) < SAME_PASSAGE_M, 2]
    explored = np.array((crossings, spells.max(initial=0)))
    return surveyed + explored * MOST_EXPLORING_TRIES / max(explored.sum(), MOST_EXPLORING_TRIES)
