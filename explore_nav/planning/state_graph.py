"""States and actions over the terrain, with their all-goals D and A.

The lattice is cut into tiles. Each connected piece of a tile in which the robot fits is a state, and an
action leads to each piece that it touches. So a hall has one state per tile, and no gap is ever lost.
"""

import numpy as np
from scipy import ndimage

from explore_nav.allgoals import AllGoals
from explore_nav.allgoals.graph import NO_STATE
from explore_nav.maps.grid import Grid
from explore_nav.maps.masks import disc
from explore_nav.maps.values import WALL
from explore_nav.parameters import Parameters
from explore_nav.planning.terrain import EASY, Terrain

NEIGHBOURS = np.array([(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)])
SQUEEZE_M = 0.15  # the length over which a tight passage's extra effort is paid
_WITHIN_TILE = np.zeros((3, 3, 3), bool)
_WITHIN_TILE[1] = True


class StateGraph:
    """Costs are in metres of open floor."""

    def __init__(self, terrain: Terrain, memory_budget_bytes: int) -> None:
        self.terrain, self.canvas = terrain, terrain.canvas
        self.goals = AllGoals(memory_budget_bytes)
        self.cells = np.empty((0, 2), np.intp)  # the cell that stands for each state
        self.alive = np.empty(0, bool)

        tile = terrain.tile
        inside = np.mgrid[:tile, :tile].reshape(2, -1).T
        self._off_centre = ((inside - (tile - 1) / 2) ** 2).sum(axis=1).astype(np.int64)
        # Each step from a tile's cell to one outside it, ordered so that equal pairs of states adjoin.
        starts = np.tile(inside, (len(NEIGHBOURS), 1))
        ends = starts + np.repeat(NEIGHBOURS, len(inside), axis=0)
        leaves = ((ends < 0) | (ends >= tile)).any(axis=1)
        order = np.argsort((ends[leaves] // tile) @ (3, 1), kind="stable")
        self._exits = starts[leaves][order], ends[leaves][order]

    @property
    def nbytes(self) -> int:
        return self.goals.nbytes + self.cells.nbytes + self.canvas.nbytes

    def positions(self, states: np.ndarray) -> np.ndarray:
        return self.canvas.centre_of(self.cells[states])

    def states_at(self, cells: np.ndarray) -> np.ndarray:
        return self.canvas.read("state", cells) - 1

    def nearest_place(self, position: np.ndarray, within: float) -> tuple[int, np.ndarray]:
        """The state and cell nearest to a point with no wall between, or NO_STATE."""
        cell = self.canvas.cell_of(position)
        state = int(self.states_at(cell))
        if state != NO_STATE:
            return state, cell
        offsets = disc(within / self.canvas.resolution)
        offsets = offsets[self.states_at(cell + offsets) != NO_STATE]
        lines = cell + np.round(offsets[:, None] * np.linspace(0, 1, 24)[:, None]).astype(np.intp)
        walls = (self.canvas.read("view", lines) == WALL) & (np.abs(lines - cell).max(axis=2) > 1)
        clear = cell + offsets[~walls.any(axis=1)]
        return (int(self.states_at(clear[0])), clear[0]) if len(clear) else (NO_STATE, cell)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The living states, numbered from 0, with their actions."""
        states = np.flatnonzero(self.alive)
        numbers = np.append(np.cumsum(self.alive) - 1, NO_STATE)
        return {
            "state_positions": self.positions(states),
            "successors": numbers[self.goals.successors[states]].astype(np.int32),
            "costs": self.goals.costs[states].astype(np.float32),
        }

    def update(self, changed_cells: np.ndarray) -> None:
        """Cut anew the tiles that hold these cells, and join them to their neighbours."""
        if len(changed_cells):
            tiles = self._distinct_tiles(changed_cells // self.terrain.tile)
            self.reprice(tiles, self._cut(tiles))

    def reprice(self, tiles: np.ndarray, recut: np.ndarray | None = None) -> None:
        """Set the actions into and out of these tiles. The `recut` states lose any that they had before."""
        canvas, tile, width = self.canvas, self.terrain.tile, self.canvas.shape[1]
        corners = canvas.flat(self._distinct_tiles((tiles[:, None] + disc(1.5)).reshape(-1, 2)) * tile)
        starts, ends = ((corners[:, None] + exits @ (width, 1)).ravel() for exits in self._exits)
        state, effort = canvas["state"].ravel(), canvas["effort"].ravel()
        start_effort, end_effort = effort[starts], effort[ends]
        passable = np.flatnonzero((start_effort > 0) & (end_effort > 0))
        crossings = (
            (state[starts[passable]].astype(np.int64) << 36)
            | (state[ends[passable]].astype(np.int64) << 8)
            | np.maximum(start_effort, end_effort)[passable]
        )
        crossings = np.sort(crossings[_starts_of_runs(crossings)])
        crossings = crossings[_starts_of_runs(crossings >> 8)]  # the easiest between each pair
        sources, targets = (crossings >> 36) - 1, ((crossings >> 8) & (2**28 - 1)) - 1

        spans = self.cells[targets] - self.cells[sources]
        slowness = canvas.read("slowness", self.cells[np.stack((sources, targets))]).mean(axis=0) / 10
        lengths = np.hypot(spans[:, 0], spans[:, 1]) * canvas.resolution
        costs = lengths * (1 + slowness) + SQUEEZE_M * ((crossings & 255) / EASY - 1)

        affected = np.zeros(len(self.cells) + 1, bool)
        affected[state[starts] - 1] = True
        if recut is not None:
            affected[recut] = True
        states = np.flatnonzero(affected[:-1])
        rows = np.searchsorted(states, sources)
        slots = np.arange(len(sources)) - np.searchsorted(sources, sources)
        shape = (len(states), slots.max(initial=0) + 1)
        successor_table, cost_table = np.full(shape, NO_STATE), np.full(shape, np.inf)
        successor_table[rows, slots], cost_table[rows, slots] = targets, costs
        if len(states):
            self.goals.set_actions(states, successor_table, cost_table)

    def _cut(self, tiles: np.ndarray) -> np.ndarray:
        """Find the states in these tiles. Returns those that were there before."""
        canvas, tile = self.canvas, self.terrain.tile
        rows, columns = (tiles - canvas.corner // tile).T
        blocks = (canvas.shape[0] // tile, tile, canvas.shape[1] // tile, tile)
        effort = canvas["effort"].reshape(blocks)[rows, :, columns]
        old = canvas["state"].reshape(blocks)[rows, :, columns].ravel()
        pieces, count = ndimage.label(effort, _WITHIN_TILE)

        # Each piece is stood for by its easiest cell, and among those the most central.
        inside = np.flatnonzero(pieces)
        ranks = (
            (effort.reshape(len(tiles), -1) * np.int64(tile) + self._off_centre).ravel()[inside] << 32
        ) | inside
        piece = pieces.ravel()[inside]
        order = np.argsort(piece, kind="stable")
        best = (
            np.minimum.reduceat(ranks[order], np.flatnonzero(_starts_of_runs(piece[order])))
            if count
            else ranks
        )
        best &= 2**32 - 1

        # A piece keeps the number of the state that held that cell, so that D's rows keep their meaning.
        states = np.full(count, NO_STATE)
        heirs = np.unique(old[best], return_index=True)[1]
        states[heirs] = old[best[heirs]] - 1
        unnumbered = states == NO_STATE
        states[unnumbered] = self._spare_states(int(np.count_nonzero(unnumbered)))
        former = old[_starts_of_runs(old) & (old > 0)] - 1
        self.alive[former] = False
        self.alive[states] = True
        self.cells[states] = tiles[best // tile**2] * tile + np.column_stack(np.divmod(best % tile**2, tile))
        canvas["state"].reshape(blocks)[rows, :, columns] = np.append(0, states + 1).astype(np.int32)[pieces]
        return former

    def _spare_states(self, count: int) -> np.ndarray:
        lacking = count - int(np.count_nonzero(~self.alive))
        if lacking > 0:
            self.goals.add_states(lacking)
            self.alive = np.append(self.alive, np.zeros(lacking, bool))
            self.cells = np.concatenate((self.cells, np.zeros((lacking, 2), np.intp)))
        return np.flatnonzero(~self.alive)[:count]

    def _distinct_tiles(self, tiles: np.ndarray) -> np.ndarray:
        corner, width = self.canvas.corner // self.terrain.tile, self.canvas.shape[1] // self.terrain.tile
        keys = (tiles[:, 0] - corner[0]) * width + (tiles[:, 1] - corner[1])
        return np.column_stack(np.divmod(np.flatnonzero(np.bincount(keys)), width)) + corner


def _starts_of_runs(values: np.ndarray) -> np.ndarray:
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def new_graph(parameters: Parameters, grid: Grid) -> StateGraph:
    """An empty graph on the lattice of `grid`."""
    terrain = Terrain(grid.resolution, grid.origin, parameters.robot_radius, parameters.safety_margin)
    return StateGraph(terrain, int(parameters.memory_budget * 1e6))


def graph_of_map(grid: Grid, robot_radius: float) -> AllGoals:
    """D and A for a robot in a finished map."""
    parameters = Parameters(robot_radius=robot_radius)
    graph = new_graph(parameters, grid)
    graph.terrain.belief.add_map(grid, parameters.occupied_threshold)
    graph.update(graph.terrain.refresh())
    return graph.goals
