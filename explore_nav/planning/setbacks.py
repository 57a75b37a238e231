"""Remember where things went wrong: for a while at first, and for good only after a bounded effort."""

from dataclasses import dataclass

import numpy as np

from explore_nav.planning.terrain import Terrain

LEAST_TRIES = 3


@dataclass
class Setback:
    position: np.ndarray
    first: float
    last: float
    count: int = 0

    def is_hopeless(self, patience: float) -> bool:
        return self.count >= LEAST_TRIES and self.last - self.first >= patience


class Setbacks:
    """Setbacks closer together than `radius` are one and the same."""

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self.all: list[Setback] = []

    def at(self, position: np.ndarray) -> Setback | None:
        return next((old for old in self.all if np.hypot(*(old.position - position)) < self._radius), None)

    def add(self, now: float, position: np.ndarray) -> Setback:
        setback = self.at(position)
        if setback is None:
            setback = Setback(position, now, now)
            self.all.append(setback)
        setback.count += 1
        setback.last = now
        return setback


@dataclass
class Bar:
    points: np.ndarray
    setback: Setback
    until: float


class Bars:
    """Obstacles that no map shows, drawn where the robot could not go on."""

    def __init__(self) -> None:
        self._places = Setbacks(0.3)
        self.standing: list[Bar] = []

    def put(self, now: float, terrain: Terrain, points: np.ndarray, lifetime: float) -> None:
        """Each repeat at a place lasts longer."""
        setback = self._places.add(now, points.mean(axis=0))
        self.standing.append(Bar(points, setback, now + lifetime * 4 ** min(setback.count - 1, 8)))
        self.draw(terrain)

    def lift(self, terrain: Terrain, bars: list[Bar]) -> None:
        for bar in bars:
            terrain.set_cells("barred", terrain.canvas.cell_of(bar.points), False)
        if bars:
            self.standing = [bar for bar in self.standing if not any(bar is lifted for lifted in bars)]
            self.draw(terrain)

    def lift_expired(self, now: float, terrain: Terrain) -> None:
        self.lift(terrain, [bar for bar in self.standing if now >= bar.until])

    def draw(self, terrain: Terrain) -> None:
        for bar in self.standing:
            terrain.set_cells("barred", terrain.canvas.cell_of(bar.points), True)
