"""A lidar and a mapper in one: several times faster than the simulator's, and without noise."""

import math

import numpy as np

from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN
from explore_nav.parameters import Parameters
from explore_nav.planning.belief import ENOUGH_BEAMS, NEAR_M
from explore_nav.sim.floor_plans import RESOLUTION

STEP_CELLS, STEPS_AT_ONCE = 0.7, 32


class Sight:
    """A strict one shows what the explorer believes beside slam_toolbox, which ignores empty beams."""

    def __init__(
        self, free: np.ndarray, parameters: Parameters, is_strict: bool, rng: np.random.Generator
    ) -> None:
        self.cells = np.full(free.shape, UNKNOWN, np.int8)
        self._truth = np.where(free, FREE, OCCUPIED).astype(np.int8)
        self._crossings = np.zeros(free.size, np.intp) if is_strict else None
        self._parameters, self._rng = parameters, rng

    def look_from(self, position: np.ndarray) -> None:
        seen, ended = self._cast(position, self._parameters.lidar_range)
        if self._crossings is not None:
            np.add.at(self._crossings, seen[ended], 1)
            is_sure = (self._crossings[seen] * STEP_CELLS >= ENOUGH_BEAMS) | (
                self._truth.take(seen) == OCCUPIED
            )
            seen = np.concatenate((seen[is_sure], self._cast(position, NEAR_M)[0]))
        self.cells.put(seen, self._truth.take(seen))

    def _cast(self, position: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """The flat index of each step of each beam, and whether that beam hit something."""
        (column, row), count = (position / RESOLUTION).tolist(), self._parameters.lidar_beams
        angles = (np.arange(count, dtype=np.float32) + self._rng.random()) * (math.tau / count)
        every_step = np.arange(0, reach / RESOLUTION, STEP_CELLS, dtype=np.float32)[:, None]
        beams, seen, owners = np.arange(count), [], []
        for first in range(0, len(every_step), STEPS_AT_ONCE):
            steps = every_step[first : first + STEPS_AT_ONCE]
            cells = (row + steps * np.sin(angles[beams])).astype(np.int32) * self.cells.shape[1]
            cells += (column + steps * np.cos(angles[beams])).astype(np.int32)
            solid = self._truth.take(cells, mode="clip") == OCCUPIED
            ends = np.where(solid.any(axis=0), solid.argmax(axis=0), len(steps))
            reached = np.arange(len(steps))[:, None] <= ends
            seen.append(cells[reached])
            owners.append(np.broadcast_to(beams, cells.shape)[reached])
            beams = beams[ends == len(steps)]
        return np.concatenate(seen), ~np.isin(np.arange(count), beams)[np.concatenate(owners)]
