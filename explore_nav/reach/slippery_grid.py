"""A floor on which a move may slip to either side."""

from typing import NamedTuple

import numpy as np

from explore_nav.reach.mdp import Mdp
from explore_nav.reach.problem import check_range

MAX_PLACES = 250_000
_HEADINGS = np.array(((0, 1), (1, 0), (0, -1), (-1, 0)))  # (row, column) of each action, turning one way


class SlipperyGrid(NamedTuple):
    mdp: Mdp
    cells: np.ndarray  # (row, column) of each state


def slippery_grid(
    free: np.ndarray, start: tuple[int, int] = (0, 0), *, stride: int = 1, slip: float = 0.2
) -> SlipperyGrid:
    """States are the free cells of a lattice through `start`, `stride` cells apart.

    A move goes to one side or the other with probability `slip` in all. It stays put unless every cell on
    its way is free, so a thin wall blocks at any stride.
    """
    free = np.asarray(free, bool)
    if free.ndim != 2:
        raise ValueError(f"the floor must have two dimensions, not the shape {free.shape}")
    check_range("slip", slip, 0, 1)
    check_range("the cells per move", stride, 1, max(free.shape), whole=True)
    if not (0 <= start[0] < free.shape[0] and 0 <= start[1] < free.shape[1] and free[start]):
        raise ValueError("the start is not on free floor")
    offset = np.array(start) % stride
    lattice = free[offset[0] :: stride, offset[1] :: stride]
    if lattice.sum() > MAX_PLACES:
        raise ValueError(
            f"the floor has {lattice.sum():,} places; the limit is {MAX_PLACES:,}: take longer moves"
        )
    places = np.argwhere(lattice)
    state_at = np.zeros(lattice.shape, np.intp)
    state_at[lattice] = states = np.arange(len(places))
    cells = places * stride + offset

    ends = np.repeat(states[:, None], len(_HEADINGS), axis=1)
    for action, heading in enumerate(_HEADINGS):
        last = cells + stride * heading
        moving = states[((last >= 0) & (last < free.shape)).all(axis=1)]
        for distance in range(1, stride + 1):
            moving = moving[free[tuple((cells[moving] + distance * heading).T)]]
        ends[moving, action] = state_at[tuple((places[moving] + heading).T)]
    successors = np.stack((ends, np.roll(ends, 1, axis=1), np.roll(ends, -1, axis=1)), axis=2)
    probabilities = np.broadcast_to((1 - slip, slip / 2, slip / 2), successors.shape)
    first = int(state_at[start[0] // stride, start[1] // stride])
    return SlipperyGrid(Mdp(successors, probabilities, first), cells)
