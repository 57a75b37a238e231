"""Whole missions with real lidars' habits, lost inputs and a clock that jumps."""

import bz2
import itertools
import math

import numpy as np
import pytest
from scenes import ROBOT, Scene, building, scan_of, two_rooms

from explore_nav.driving.motion import STOP
from explore_nav.maps.grid import OCCUPIED
from explore_nav.maps.mapper import Mapper
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Mount
from explore_nav.planning.explorer import Explorer
from explore_nav.planning.tasks import State


class LidarScene(Scene):
    """The explorer, the driver and the mapper all get their scans from this lidar."""

    def __init__(self, grid, mount=None, sweep=math.tau, beams=(360,), garble=None, **parameters):
        super().__init__(grid, **parameters)
        self._mount, self._sweep, self._garble = mount or Mount(), sweep, garble
        self._rng, self._beams = np.random.default_rng(0), itertools.cycle(beams)
        self.robot._scan = self._scan

    def _scan(self):
        beams, limits = next(self._beams), self.robot.parameters
        first = -self._sweep / 2 + self._rng.uniform(0, 0.02)
        angles = (first + self._sweep / beams * np.arange(beams)) * (-1 if self._mount.upside_down else 1)
        lidar = self.robot.pose.compose(self._mount.pose)
        ranges = self.robot.world.cast(lidar.position, lidar.yaw + angles, limits.lidar_range)
        ranges += self._rng.normal(0, 0.01, beams)
        if self._garble:
            self._garble(ranges, self._rng)
        return scan_of(
            ranges,
            first=first,
            sweep=self._sweep,
            mount=self._mount,
            range_max=limits.lidar_range,
            invalid_is_clear=limits.invalid_range_is_clear,
        )


def posts(ranges, _):
    for first in (40, 130, 220, 310):
        ranges[first : first + 6] = 0.12


def failed_readings(ranges, rng):
    for value in (np.nan, 0.0, np.inf):
        ranges[rng.random(len(ranges)) < 0.06] = value


def zero_when_out_of_range(ranges, _):
    ranges[np.isinf(ranges)] = 0.0


LIDARS = {
    "turned": {"mount": Mount(Pose(-0.04, 0.0, math.pi / 2))},
    "upside down": {"mount": Mount(Pose(0.1, 0.05, 0.4), upside_down=True)},
    "half view at the front": {"mount": Mount(Pose(0.15)), "sweep": math.pi, "beams": (180,)},
    "sees its own posts": {"garble": posts},
    "failed readings": {"garble": failed_readings},
    "changing beam count": {"beams": (230, 251, 204)},
}


@pytest.mark.parametrize("lidar", LIDARS)
def test_real_lidars_habits_do_not_spoil_a_mission(lidar):
    LidarScene(two_rooms(), **LIDARS[lidar]).assert_completes()


def test_a_lidar_that_sends_zero_for_far_names_the_parameter_that_mends_it():
    corridor = {"start": Pose(0.6, 1.0), "garble": zero_when_out_of_range, "lidar_range": 2.5}
    scene = LidarScene(building(6, 2), **corridor)
    scene.run_until(lambda: "invalid_range_is_clear" in scene.reason, 20)
    LidarScene(building(6, 2), **corridor, invalid_range_is_clear=True).assert_completes()


def test_a_lidar_that_looks_backwards_never_lets_the_robot_drive():
    scene = LidarScene(two_rooms(), mount=Mount(Pose(yaw=math.pi)), sweep=math.pi, patience=3.0)
    scene.finish(State.INCOMPLETE)
    assert scene.distance == 0


@pytest.mark.parametrize(("lost", "name"), [("sweep", "scan"), ("odometry", "pose")])
def test_a_lost_input_stops_the_robot_within_a_second_and_its_return_resumes_the_run(lost, name):
    scene = Scene(two_rooms(), patience=2.0)
    scene.run_until(lambda: scene.robot.velocity.forward > 0.45)
    scene.spoil = lambda _, readings: readings._replace(**{lost: None})
    scene.wait(0.95)
    assert scene.driver.step(scene.now)[0] == STOP
    scene.wait(10)
    assert scene.state is State.WAITING
    assert name in scene.reason
    scene.spoil = None
    scene.assert_completes()


class ClockScene(Scene):
    """The explorer and the driver read a clock that is `offset` from the robot's."""

    offset = 1000.0

    def deliver(self, readings):
        now = self.robot.now
        self.robot.now += self.offset
        command, self.robot.command = self.robot.command, (sent := []).append
        super().deliver(readings)
        self.robot.now, self.robot.command = now, command
        command(*sent)


@pytest.mark.parametrize("offset", [0.0, 5000.0], ids=["rewound", "leapt ahead"])
def test_a_jump_of_the_clock_does_not_spoil_a_mission(offset):
    scene = ClockScene(two_rooms())
    scene.wait(4)
    scene.offset = offset
    scene.assert_completes()


def play_carmen_log(path, scans=None):
    """Feed a CARMEN log's front laser through the mapper and the explorer. Returns both."""
    mapper, explorer = Mapper(0.05), Explorer(ROBOT.updated({"patience": 3600.0}))
    with bz2.open(path, "rt") as lines:
        records = (line.split() for line in lines if line.startswith("FLASER"))
        for index, words in enumerate(itertools.islice(records, scans)):
            beams, now = int(words[1]), float(words[-1])
            pose = Pose(*map(float, words[2 + beams : 5 + beams]))
            ranges = np.array(words[2 : 2 + beams], float)
            scan = scan_of(ranges, first=-math.pi / 2, sweep=math.pi, range_max=81.83)
            mapper.add_scan(scan, pose)
            explorer.set_pose(now, pose, Pose())
            explorer.set_scan(now, scan, pose)
            if index % 10 == 0:
                explorer.set_map(mapper.grid())
            assert np.isfinite(explorer.step(now).points).all()
    return mapper, explorer


def test_a_real_lidars_log_plays_through_the_mapper_and_the_explorer(shared):
    mapper, explorer = play_carmen_log(shared / "logs" / "intel.clf.bz2", scans=600)
    assert np.count_nonzero(mapper.grid().cells == OCCUPIED) > 1000
    assert explorer.status.state is State.EXPLORING
    assert explorer.status.area_m2 > 50
    assert explorer.status.distance_m > 10
