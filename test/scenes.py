"""Small buildings, and a simulation whose inputs a test can spoil."""

import math
from dataclasses import replace

import numpy as np
from scipy import ndimage

from explore_nav.driving.driver import Driver
from explore_nav.driving.motion import STOP
from explore_nav.maps.grid import FREE, OCCUPIED, UNKNOWN, Grid
from explore_nav.maps.path import NO_PATH, Feedback, Progress
from explore_nav.maps.pose import Pose, wrap_angle
from explore_nav.maps.scan import Mount, clean_scan
from explore_nav.parameters import Parameters
from explore_nav.planning.state_graph import new_graph
from explore_nav.planning.tasks import State
from explore_nav.sim.hazards import Door
from explore_nav.sim.mission import Outcome
from explore_nav.sim.simulation import Simulation
from explore_nav.sim.world import World

RESOLUTION = 0.05
WALL_M = 0.1
ROBOT = Parameters(robot_radius=0.175, max_speed=0.5, patience=10.0)
START = Pose(1.0, 1.0, 0.5)
FIRST_DOORWAY = (3.05, 0.4), (3.05, 1.3)


def building(width, height, *boxes):
    """Floor from (0, 0) to (width, height) within walls, less the solid boxes (left, bottom, right, top)."""
    shape = round((height + 2 * WALL_M) / RESOLUTION), round((width + 2 * WALL_M) / RESOLUTION)
    grid = Grid(np.full(shape, OCCUPIED, np.int8), RESOLUTION, Pose(-WALL_M, -WALL_M))
    grid.cells[within(grid, (0, 0, width, height))] = FREE
    for box in boxes:
        grid.cells[within(grid, box)] = OCCUPIED
    return grid


def centres(grid):
    return grid.centre_of(np.moveaxis(np.indices(grid.cells.shape), 0, -1))


def within(grid, box):
    """The mask of the cells whose centres lie in the box."""
    points = centres(grid)
    return ((points > box[:2]) & (points < box[2:])).all(axis=-1)


def partition(x, height, *doorways):
    """The boxes of a wall across the building at x, open between each (bottom, top)."""
    edges = [0, *np.ravel(doorways), height]
    return [(x, bottom, x + WALL_M, top) for bottom, top in zip(edges[::2], edges[1::2], strict=True)]


def two_rooms(door_width=0.9):
    """Most of the second room cannot be seen from the first."""
    return building(6, 3, *partition(3, 3, (0.4, 0.4 + door_width)), (4.2, 0, 4.3, 1.8))


def three_rooms():
    return building(8, 3, *partition(3, 3, (0.4, 1.3)), *partition(5.5, 3, (1.9, 2.8)))


def as_costmap(grid):
    room = ndimage.distance_transform_edt(grid.cells != OCCUPIED) * grid.resolution
    costs = np.select((room == 0, room <= 0.2, room < 0.7), (100, 99, 98 * np.exp(3 * (0.2 - room))), 0)
    return replace(grid, cells=np.where(grid.cells == UNKNOWN, UNKNOWN, costs).astype(np.int8))


def shut_door(ends, since, lasting=math.inf):
    return Door(np.array(ends), lasting, shut_at=since)


def graph_of(grid, parameters=ROBOT):
    graph = new_graph(parameters, grid)
    show_map(graph, grid)
    return graph


def show_map(graph, grid):
    believed = graph.terrain.belief.add_map(grid, ROBOT.occupied_threshold)
    graph.update(graph.terrain.refresh())
    return believed


def scan_of(ranges, *, first=-math.pi, sweep=math.tau, **details):
    """A cleaned scan, by default from a lidar at the robot's centre that sees all round."""
    usual = {"range_min": 0.05, "range_max": 8.0, "mount": Mount(), "robot_radius": ROBOT.robot_radius}
    step = sweep / max(len(ranges), 1)
    return clean_scan(np.asarray(ranges), angle_min=first, angle_increment=step, **usual | details)


def scan_in(world, pose):
    return scan_of(world.cast(pose.position, pose.yaw + np.radians(np.arange(-180, 180)), 8.0))


class Scene(Simulation):
    """`spoil` may change each tick's readings. `statuses` holds every tick's."""

    def __init__(self, grid, start=START, hazards=None, spoil=None, **parameters):
        super().__init__(World(grid), start, ROBOT.updated(parameters), hazards)
        self.start, self.spoil = start, spoil
        self.statuses = []

    def deliver(self, readings):
        super().deliver(self.spoil(self, readings) if self.spoil else readings)
        self.statuses.append(self.explorer.status)

    @property
    def now(self):
        return self.robot.now

    @property
    def state(self):
        return self.explorer.status.state

    @property
    def reason(self):
        return self.explorer.status.reason

    @property
    def track(self):
        return np.array(self.trajectory)[:, 1:3]

    @property
    def distance(self):
        return Outcome(self, True).distances[-1]

    @property
    def coverage(self):
        return Outcome(self, True).coverage.fraction

    def has_said(self, words):
        return any(words in status.reason for status in self.statuses)

    def wait(self, seconds):
        self.run(seconds, lambda: False)

    def run_until(self, condition, seconds=120):
        assert self.run(seconds, condition), f"still {self.explorer.status} at {self.robot.pose}"

    def finish(self, state, seconds=240):
        self.run_until(lambda: self.has_ended, seconds)
        assert self.state is state, self.reason
        assert self.robot.collisions == 0

    def assert_at(self, pose, metres=0.10, radians=0.15):
        assert self.robot.pose.distance_to(pose) <= metres
        assert abs(wrap_angle(self.robot.pose.yaw - pose.yaw)) <= radians

    def assert_completes(self, seconds=240, **tolerances):
        """The mission sees the whole building, touches nothing and ends at the start pose."""
        self.finish(State.COMPLETE, seconds)
        assert self.coverage >= 0.98
        self.assert_at(self.start, **tolerances)


def spoil_maps(change):
    """For a scene's `spoil`: `change(scene, grid)` gives the map to deliver, or None."""

    def spoil(scene, readings):
        return readings._replace(map=readings.map and change(scene, readings.map))

    return spoil


class Navigator(Driver):
    """Stands in for Nav2: it says nothing until a goal ends, and `refuses(goal)` makes the goal fail."""

    def __init__(self, scene, refuses=lambda goal: False, stops_short=0.0, answers=True):
        super().__init__(scene.robot.parameters)
        self._scene, self._refuses, self._stops_short, self._answers = scene, refuses, stops_short, answers
        self._goal, self._is_over = None, True
        self.refused = []
        scene.driver = self

    def step(self, now):
        goal, answer = self._scene.explorer.goal, Feedback()
        if goal != self._goal:
            self._goal, self._is_over = goal, goal is None
            if goal is not None and self._refuses(goal):
                self.refused.append(goal)
                self._is_over, answer = True, Feedback(Progress.FAILED, "no path")
        if self._is_over or self._scene.robot.pose.distance_to(goal) < self._stops_short:
            self.set_path(now, NO_PATH)
            super().step(now)
            return STOP, answer
        command, feedback = super().step(now)
        return command, feedback if feedback.progress is Progress.ARRIVED and self._answers else answer
