"""Ring's section 5: grid worlds with random obstacles, and the steps needed to try every action in one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from explore_nav.allgoals.explorer import Explorer
from explore_nav.allgoals.table import AllGoals

METHODS = ("random", "semi-random", "all-goals", "reversible")
MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # north, east, south and west, as (row, column)
OBSTACLE_SHARE = 0.15


@dataclass(frozen=True)
class GridWorld:
    """Every action costs 1, and one that meets an obstacle or the border leaves the agent where it is."""

    successors: np.ndarray  # (states, 4)
    start: int

    @classmethod
    def generate(cls, size: int, rng: np.random.Generator) -> "GridWorld":
        """A size by size grid. Cells cut off from the largest open area count as obstacles."""
        if size < 1:
            raise ValueError(f"a grid's size must be at least 1, not {size}")
        is_open = rng.permutation(size * size).reshape(size, size) >= round(OBSTACLE_SHARE * size * size)
        areas, _ = ndimage.label(np.pad(is_open, 1))
        rows, columns = np.nonzero(areas == np.bincount(areas[areas > 0]).argmax())
        states = np.arange(len(rows))
        state_at = np.full(areas.shape, -1)
        state_at[rows, columns] = states
        neighbours = np.column_stack([state_at[rows + down, columns + right] for down, right in MOVES])
        return cls(np.where(neighbours < 0, states[:, None], neighbours), int(rng.integers(len(states))))

    @property
    def lower_bound(self) -> int:
        """Each action has to be taken once."""
        return self.successors.size

    def fully_known(self) -> AllGoals:
        """The table that a complete exploration ends with."""
        table = AllGoals()
        states = np.array(table.add_states(len(self.successors)))
        table.set_actions(states, self.successors, np.ones(self.successors.shape))
        return table


def first_try_steps(
    world: GridWorld, method: str, rng: np.random.Generator, *, shuffle_actions: bool = False
) -> np.ndarray:
    """Explore the world. Returns the rising step numbers at which an action was tried for the first time.

    With shuffle_actions, `all-goals` and `reversible` try a state's actions in random order.
    """
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    if method in ("random", "semi-random"):
        walk = _random_walk(world, rng, prefer_untried=method == "semi-random")
    else:
        walk = _guided_walk(world, rng if shuffle_actions else None, reversible=method == "reversible")
    step_of: dict[tuple[int, int], int] = {}
    for step, state_and_action in enumerate(walk, start=1):
        step_of.setdefault(state_and_action, step)
        if len(step_of) == world.lower_bound:
            return np.array(list(step_of.values()))
    raise ValueError("some of this world's actions cannot be reached")


def _random_walk(
    world: GridWorld, rng: np.random.Generator, prefer_untried: bool
) -> Iterator[tuple[int, int]]:
    successors, state = world.successors.tolist(), world.start
    untried: list[list[int]] = [
        rng.permutation(len(MOVES)).tolist() if prefer_untried else [] for _ in successors
    ]
    while True:
        for any_action in rng.integers(len(MOVES), size=4096).tolist():  # drawn in bulk for speed
            action = untried[state].pop() if untried[state] else any_action
            yield state, action
            state = successors[state][action]


def _guided_walk(
    world: GridWorld, rng: np.random.Generator | None, reversible: bool
) -> Iterator[tuple[int, int]]:
    successors = world.successors.tolist()
    explorer = Explorer(world.start, len(MOVES), reversible=reversible, rng=rng)
    while (action := explorer.choose()) is not None:
        yield explorer.state, action
        explorer.observe(action, successors[explorer.state][action])
