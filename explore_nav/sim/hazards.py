"""Things in the building that its map does not show: people, doors, low obstacles and slow floor."""

import math
from dataclasses import dataclass, field

import numpy as np

from explore_nav.maps.pose import Pose
from explore_nav.parameters import Parameters
from explore_nav.sim.world import World

PERSON_RADIUS_M, PERSON_SPEED, PERSONAL_SPACE_M = 0.2, 0.7, 0.45
DOOR_PANEL_M = 0.03  # a closed door is a row of discs of this radius
DOOR_SHUT_S = (8.0, 25.0)
STICKING_SPELL_S, STICKING_OPEN_SHARE = 4.0, 0.25
HELD_OPEN_M = 0.4  # a robot this near a door could not stop for it
LOW_OBSTACLE_M = 0.12
AREA_PER_HAZARD_M2 = 120.0
MOST_OF_A_KIND = 6


@dataclass
class Door:
    """Shuts once, in the robot's face as it comes near, and opens again after `shut_for` seconds."""

    ends: np.ndarray  # (2, 2)
    shut_for: float
    shut_at: float = math.inf

    def panel(self) -> np.ndarray:
        count = math.ceil(math.dist(*self.ends) / DOOR_PANEL_M) + 1
        return np.column_stack((np.linspace(self.ends[0], self.ends[1], count), np.full(count, DOOR_PANEL_M)))

    def is_shut(self, now: float, robot: Pose, radius: float, rng: np.random.Generator) -> bool:
        """Call at each tick."""
        distance = math.dist(self.ends.mean(axis=0), robot[:2])
        if math.isinf(self.shut_at) and radius + 0.8 < distance < radius + 1.3:
            self.shut_at = now
        return self.shut_at <= now < self.shut_at + self.shut_for


@dataclass
class StickingDoor(Door):
    """An automatic door that usually sticks: each spell it is open by chance. It starts open."""

    shut_for: float = STICKING_SPELL_S
    open_share: float = STICKING_OPEN_SHARE
    _next_spell: float = STICKING_SPELL_S
    _is_stuck: bool = False

    def is_shut(self, now: float, robot: Pose, radius: float, rng: np.random.Generator) -> bool:
        if now >= self._next_spell and (
            self._is_stuck or gap_to(self.panel(), robot.x, robot.y) > radius + HELD_OPEN_M
        ):
            self._next_spell, self._is_stuck = now + self.shut_for, rng.random() >= self.open_share
        return self._is_stuck


@dataclass
class Hazards:
    """Discs are rows of x, y and radius."""

    people: list[Pose] = field(default_factory=list)
    doors: list[Door] = field(default_factory=list)
    low_obstacles: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))  # below the lidar
    slow_floor: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    slow_floor_share: float = 0.3  # of the commanded speed
    visible: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))  # people and shut doors, now

    def advance(
        self, now: float, elapsed: float, world: World, robot: Pose, radius: float, rng: np.random.Generator
    ) -> None:
        if not (self.people or self.doors):
            return
        self.people = [_walk(person, elapsed, world, robot, radius, rng) for person in self.people]
        discs = [np.array([(x, y, PERSON_RADIUS_M) for x, y, _ in self.people]).reshape(-1, 3)]
        discs += [door.panel() for door in self.doors if door.is_shut(now, robot, radius, rng)]
        self.visible = np.concatenate(discs)


def gap_to(discs: np.ndarray, x: float, y: float) -> float:
    """The distance from a point to the nearest disc's rim; negative inside."""
    return float((np.hypot(discs[:, 0] - x, discs[:, 1] - y) - discs[:, 2]).min()) if len(discs) else math.inf


def cast_at_discs(discs: np.ndarray, position: np.ndarray, angles: np.ndarray) -> np.ndarray:
    offsets = discs[:, :2] - position
    along = np.column_stack((np.cos(angles), np.sin(angles))) @ offsets.T
    chord = along * along - ((offsets * offsets).sum(axis=1) - discs[:, 2] ** 2)
    ranges = along - np.sqrt(np.maximum(chord, 0))
    return np.where((chord > 0) & (ranges > 0), ranges, np.inf).min(axis=1)


def scatter_hazards(world: World, start: Pose, parameters: Parameters, rng: np.random.Generator) -> Hazards:
    """The sticking door, and the hazards that `faults` asks for in numbers that suit the building's size."""
    hazards = Hazards()
    if parameters.sticking_door:
        hazards.doors.append(StickingDoor(np.reshape(parameters.sticking_door, (2, 2))))
    if not parameters.faults:
        return hazards
    free = np.flatnonzero(~world.solid)
    count = min(math.ceil(len(free) * world.grid.resolution**2 / AREA_PER_HAZARD_M2), MOST_OF_A_KIND)
    places = world.grid.centre_of(np.column_stack(np.divmod(rng.choice(free, 1500), world.solid.shape[1])))
    places = places[np.hypot(*(places - start.position).T) > 2.0]
    room = np.array([world.clearance(place, 1.0) for place in places])
    roomy = places[room > 0.8]  # so that a low obstacle never seals a way

    if parameters.has_fault("people"):
        hazards.people = [Pose(x, y, rng.uniform(0, math.tau)) for x, y in roomy[:count].tolist()]
    if parameters.has_fault("unseen"):
        hazards.low_obstacles = np.insert(roomy[count : 2 * count], 2, LOW_OBSTACLE_M, axis=1)
    if parameters.has_fault("slip"):
        hazards.slow_floor = np.insert(roomy[2 * count : 3 * count], 2, 0.8, axis=1)
        hazards.slow_floor_share = 0.5
    if parameters.has_fault("doors"):
        for place in places[(room > 0.25) & (room < 0.6)]:
            ends = _doorway(world, place)
            is_apart = all(math.dist(place, door.ends[0]) > 3 for door in hazards.doors)
            if ends is not None and is_apart and len(hazards.doors) < count:
                hazards.doors.append(Door(ends, rng.uniform(*DOOR_SHUT_S)))
    return hazards


def _doorway(world: World, place: np.ndarray) -> np.ndarray | None:
    """The two sides of a door-sized gap through this place, if it has open floor before and behind."""
    angles = np.linspace(0, math.tau, 16, endpoint=False)
    ranges = world.cast(place, angles, 3.0)
    side = int((ranges[:8] + ranges[8:]).argmin())
    if ranges[side] + ranges[side + 8] > 1.3 or min(ranges[(side + 4) % 16], ranges[(side + 12) % 16]) < 1.2:
        return None
    direction = np.array((math.cos(angles[side]), math.sin(angles[side])))
    return place + np.outer((ranges[side], -ranges[side + 8]), direction)


def _walk(
    person: Pose, elapsed: float, world: World, robot: Pose, radius: float, rng: np.random.Generator
) -> Pose:
    """People wander, turn at walls, and do not walk into the robot."""
    ahead = person.compose(Pose(PERSON_SPEED * elapsed, 0.0, rng.normal(0, 0.3) * math.sqrt(elapsed)))
    crowds = ahead.distance_to(robot) < min(
        radius + PERSON_RADIUS_M + PERSONAL_SPACE_M, person.distance_to(robot)
    )
    if crowds or world.clearance(ahead.position, PERSON_RADIUS_M) < PERSON_RADIUS_M:
        return person._replace(yaw=rng.uniform(0, math.tau))
    return ahead
