"""An MDP whose probabilities are known: it can be simulated, and judged by the oracle."""

import math
import random
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from explore_nav.reach.problem import MAX_ACTIONS, check_range

MAX_ENTRIES = 16_000_000  # of a dense P


@dataclass(frozen=True, eq=False)
class Mdp:
    """Both tables are [state, action, outcome]. RESET is not among the actions."""

    successors: np.ndarray
    probabilities: np.ndarray
    start: int = 0

    @property
    def states(self) -> int:
        return self.successors.shape[0]

    @property
    def actions(self) -> int:
        return self.successors.shape[1]

    def table(self, states: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The tables of some states, in the planner's layout."""
        return self.successors[list(states)].T, self.probabilities[list(states)].T

    @classmethod
    def from_dense(cls, transitions: np.ndarray, start: int = 0) -> "Mdp":
        """From P[s, a, s']. Raises a ValueError that names the first bad entry."""
        transitions = np.asarray(transitions)
        _check_layout(transitions.shape, transitions.dtype)
        check_range("start", start, 0, len(transitions) - 1, whole=True)
        transitions = transitions.astype(float)
        invalid = ~((transitions >= 0) & (transitions <= 1 + 1e-5))
        if invalid.any():
            place = np.argwhere(invalid)[0].tolist()
            raise ValueError(f"P{place} is {transitions[tuple(place)]:g}, which is not a probability")
        totals = transitions.sum(axis=2, keepdims=True)
        unbalanced = np.abs(totals - 1) > 1e-5  # room for float32
        if unbalanced.any():
            state, action, _ = np.argwhere(unbalanced)[0]
            raise ValueError(f"P[{state}, {action}, :] sums to {totals[state, action, 0]:g}, not to 1")
        outcomes = np.count_nonzero(transitions, axis=2).max()
        successors = np.argsort(transitions == 0, axis=2, kind="stable")[..., :outcomes].copy()
        return cls(successors, np.take_along_axis(transitions, successors, axis=2) / totals, start)


def load_npz(path: Path) -> Mdp:
    """Read the array `P`, with start 0. Its size is checked before it is unpacked."""
    try:
        with zipfile.ZipFile(path) as archive:
            if "P.npy" not in archive.namelist():
                raise ValueError("it holds no array named P; write it with numpy.savez(path, P=P)")
            with archive.open("P.npy") as file:
                old = np.lib.format.read_magic(file) == (1, 0)
                read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
                shape, _, dtype = read(file)
                _check_layout(shape, dtype)
                file.seek(0)
                return Mdp.from_dense(np.lib.format.read_array(file, allow_pickle=False))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"{path} is not a readable .npz file: {error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _check_layout(shape: tuple[int, ...], dtype: np.dtype) -> None:
    if dtype.kind not in "biuf":
        raise ValueError(f"P must hold real numbers, not {dtype}")
    if len(shape) != 3 or shape[0] != shape[2] or 0 in shape:
        raise ValueError(f"P must have the shape (states, actions, states), not {shape}")
    check_range("the number of actions in P", shape[1], 1, MAX_ACTIONS)
    if math.prod(shape) > MAX_ENTRIES:
        raise ValueError(f"P has {math.prod(shape):,} entries; the limit is {MAX_ENTRIES:,}")


class Simulator:
    """An `Mdp` as an `Environment`."""

    def __init__(self, mdp: Mdp, rng: np.random.Generator) -> None:
        self._mdp = mdp
        self._state = mdp.start
        self._draw = random.Random(int(rng.integers(2**63))).random  # ten times NumPy's speed, singly
        self._rows: dict[int, list[tuple[list[float], list[int]]]] = {}  # filled on the first visit

    def reset(self) -> int:
        self._state = self._mdp.start
        return self._state

    def step(self, action: int) -> int:
        try:
            thresholds, successors = self._rows[self._state][action]
        except KeyError:
            running = self._mdp.probabilities[self._state].cumsum(axis=1)
            lists = (running / running[:, -1:]).tolist(), self._mdp.successors[self._state].tolist()
            self._rows[self._state] = list(zip(*lists, strict=True))
            return self.step(action)
        self._state = successors[bisect_right(thresholds, self._draw())]
        return self._state
