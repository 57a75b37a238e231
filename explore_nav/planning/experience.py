"""What no map holds: the way the robot drove, where something stood in it, and how tries to pass ended."""

from collections import deque

import numpy as np

from explore_nav.maps.masks import cells_of
from explore_nav.maps.pose import Pose
from explore_nav.planning.belief import NEAR_M, ONCE_OPEN
from explore_nav.planning.knowledge import Knowledge

TRY_S = 3.0  # a way that stays shut for this long has failed one try; a passer-by is gone sooner
TRACK_SPACING_M, MOST_TRACK_POINTS = 0.25, 40_000


class Experience:
    """Positions are in the map frame."""

    def __init__(self) -> None:
        self.tries = np.empty((0, 4))  # of a survey: the door's x and y, the heading, and 1 if it was passed
        self._track: deque[tuple[float, float]] = deque(maxlen=MOST_TRACK_POINTS)
        self._spells: dict[tuple[float, float], float] = {}
        self._standing_since: dict[tuple[int, int], float] = {}

    @property
    def track(self) -> np.ndarray:
        """(n, 2), in the order driven."""
        return np.reshape(self._track, (-1, 2))

    @property
    def obstructions(self) -> np.ndarray:
        """(n, 3): x and y of open floor on which something has stood, and for how many spells of TRY_S."""
        return np.reshape([(*place, spells) for place, spells in self._spells.items()], (-1, 3))

    def observe(self, now: float, knowledge: Knowledge, position: np.ndarray) -> None:
        """Call at each decision."""
        if not self._track or np.hypot(*(position - self._track[-1])) >= TRACK_SPACING_M:
            self._track.append((float(position[0]), float(position[1])))
        canvas = knowledge.graph.canvas
        centre, reach = canvas.cell_of(position), int(NEAR_M / canvas.resolution)
        low = np.maximum(centre - reach, canvas.corner)
        window = canvas.window(low, centre + reach)
        appeared = (canvas["live"][window] > 0) & (canvas["openness"][window] == ONCE_OPEN)
        cells = (cells_of(appeared | canvas["barred"][window]) + low).tolist()
        self._standing_since = {
            (row, column): self._standing_since.get((row, column), now) for row, column in cells
        }
        for cell, since in self._standing_since.items():
            if now - since >= TRY_S:
                self._standing_since[cell] = now
                x, y = canvas.centre_of(np.array(cell)).round(2).tolist()
                self._spells[x, y] = self._spells.get((x, y), 0) + 1

    def note_try(self, door: Pose, passed: bool) -> None:
        self.tries = np.vstack((self.tries, (*door, passed)))

    def restore(self, track: np.ndarray, obstructions: np.ndarray, tries: np.ndarray) -> None:
        self._track = deque(map(tuple, track.tolist()), MOST_TRACK_POINTS)
        self._spells = {(x, y): spells for x, y, spells in obstructions.tolist()}
        self.tries = tries
