"""From the states that A gives to a short, smooth path that keeps clear of obstacles."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from explore_nav.maps.canvas import Canvas
from explore_nav.maps.path import arc_lengths, points_along
from explore_nav.planning.state_graph import NEIGHBOURS, StateGraph
from explore_nav.planning.terrain import EASY

FINE_STATES = 6  # searched cell by cell; the rest is refined as the robot comes nearer
SIGHT_STATES = 16  # a straight line may aim this far ahead
SPACING_M = 0.1
ROUNDING = np.array([1, 2, 3, 2, 1]) / 9
_STEP_LENGTHS = np.hypot(*NEIGHBOURS.T)


def plan_path(
    graph: StateGraph,
    states: list[int],
    start: tuple[np.ndarray, np.ndarray],
    end: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """Points (n, 2) along `states`. Each of `start` and `end` is a position and its cell in that state."""
    canvas = graph.canvas
    waypoints = np.vstack((graph.cells[states[:-1]], end[1]))
    fine = min(FINE_STATES, len(states))
    cells, costs = _search_cells(graph, states[:fine], start[1], waypoints[fine - 1])
    keep = np.append(np.arange(0, len(cells) - 1, 2), len(cells) - 1)
    onward = waypoints[fine - 1 : SIGHT_STATES]
    corners, last = _pull_taut(
        canvas,
        np.vstack((cells[keep], onward[1:])),
        np.append(costs[keep], costs[-1] + arc_lengths(onward)[1:]),
        len(keep) - 1,
    )
    taut = canvas.centre_of(corners)
    rest = canvas.centre_of(waypoints[fine + last - (len(keep) - 1) :])
    # The exact ends stand in for their own cells; they are added where they lie outside any state.
    points = np.vstack((start[0], taut[int(_holds(canvas, *start)) :]))
    if len(rest):
        return np.vstack((_round_corners(canvas, points), rest, end[0]))
    return _round_corners(canvas, np.vstack((points[: max(len(points) - _holds(canvas, *end), 1)], end[0])))


def _holds(canvas: Canvas, position: np.ndarray, cell: np.ndarray) -> bool:
    return bool((canvas.cell_of(position) == cell).all())


def _cell_costs(canvas: Canvas, indices: np.ndarray) -> np.ndarray:
    effort = canvas["effort"].ravel()[indices]
    costs = effort / np.float32(EASY) + canvas["slowness"].ravel()[indices] / np.float32(10)
    costs[effort == 0] = np.inf
    return costs


def _search_cells(
    graph: StateGraph, states: list[int], start: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cheapest cells from start to end within these states, and the cost up to each."""
    canvas, tile = graph.canvas, graph.terrain.tile
    corners = graph.cells[states] // tile * tile
    low, high = corners.min(axis=0) - 1, corners.max(axis=0) + tile + 1
    on_route = np.zeros(len(graph.cells) + 1, bool)
    on_route[np.add(states, 1)] = True
    corridor = on_route[canvas["state"][canvas.window(low, high)]]
    width = corridor.shape[1]
    inside = np.flatnonzero(corridor)
    cells = np.column_stack(np.divmod(inside, width)) + low
    numbers = np.full(corridor.size, -1, np.int32)
    numbers[inside] = own = np.arange(len(inside), dtype=np.int32)

    neighbours = numbers[inside[:, None] + NEIGHBOURS @ (width, 1)]
    neighbours = np.where(neighbours < 0, own[:, None], neighbours)  # a loop stands in for no step
    weights = _cell_costs(canvas, canvas.flat(cells))[neighbours] * _STEP_LENGTHS
    pointers = np.arange(0, neighbours.size + 1, len(NEIGHBOURS), dtype=np.int32)
    steps = sparse.csr_matrix((weights.ravel(), neighbours.ravel(), pointers), shape=(len(own), len(own)))
    first, last = numbers[(np.stack((start, end)) - low) @ (width, 1)]
    costs, previous = csgraph.dijkstra(steps, indices=first, return_predecessors=True)
    chain = [last]
    while chain[-1] != first:
        chain.append(previous[chain[-1]])
    return cells[chain[::-1]], costs[chain[::-1]]


def _pull_taut(canvas: Canvas, cells: np.ndarray, costs: np.ndarray, enough: int) -> tuple[np.ndarray, int]:
    """Replace stretches by straight lines that cost no more, until index `enough` is passed."""
    kept = [0]
    places = (cells - canvas.corner + 0.5).astype(np.float32)
    while kept[-1] < enough:
        anchor = kept[-1]
        spans = places[anchor + 1 :] - places[anchor]
        lengths = np.hypot(spans[:, 0], spans[:, 1])
        samples = int(lengths.max()) + 1
        shares = (np.arange(samples, dtype=np.float32) + 0.5) / samples
        rows = (places[anchor, 0] + spans[:, :1] * shares).astype(np.intp)
        columns = (places[anchor, 1] + spans[:, 1:] * shares).astype(np.intp)
        straight = _cell_costs(canvas, rows * canvas.shape[1] + columns).mean(axis=1) * np.maximum(
            lengths, 0.1
        )
        no_dearer = np.flatnonzero(straight <= costs[anchor + 1 :] - costs[anchor] + 0.2)
        kept.append(anchor + 1 + int(no_dearer.max(initial=0)))
    return cells[kept], kept[-1]


def _round_corners(canvas: Canvas, corners: np.ndarray) -> np.ndarray:
    """Evenly spaced points, smoothed wherever that does not bring them tight against something."""
    lengths = arc_lengths(corners)
    points = points_along(corners, lengths, np.linspace(0, lengths[-1], int(lengths[-1] / SPACING_M) + 2))
    if len(points) > len(ROUNDING):
        smooth = np.column_stack([np.convolve(axis, ROUNDING, "valid") for axis in points.T])
        effort = canvas.read("effort", canvas.cell_of(smooth))
        roomy = (effort > 0) & (effort <= 2 * EASY)
        points[2:-2][roomy] = smooth[roomy]
    return points
