"""Saving, resuming, and what a damaged save or a full disk does."""

import errno
import json
import os
import resource
import shutil
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from scenes import ROBOT, START, Scene, building, three_rooms, two_rooms

from explore_nav.errors import InputError
from explore_nav.maps.files import load_map
from explore_nav.maps.pose import Pose
from explore_nav.planning.archive import Archive
from explore_nav.planning.explorer import Explorer
from explore_nav.planning.saves import FILES, FORMAT, INDEX, find_save, read_save
from explore_nav.planning.tasks import State
from explore_nav.sim.buildings import generate_building
from explore_nav.sim.hazards import Hazards

STORED = [Path(__file__).parent / f"save_format_{number}" for number in range(1, FORMAT + 1)]
FIRST_FORMAT = STORED[0]  # each is of generate_building(0, 6), after 4 s


class Archived(Scene):
    """Polls its archive at every tick, as the explorer's node does."""

    def __init__(self, grid, folder, *arguments, **parameters):
        super().__init__(grid, *arguments, save_folder=str(folder), **parameters)
        self.archive = Archive(self.explorer)
        self.answers = []

    def deliver(self, readings):
        super().deliver(readings)
        self.answers += filter(None, [self.archive.poll()])

    def restart(self, **parameters):
        """As after SIGKILL: the robot and its SLAM live on, and the explorer has only the disk."""
        self.explorer = Explorer(self.explorer.parameters.updated({"resume_from": "latest"} | parameters))
        self.archive = Archive(self.explorer)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FIRST_FORMAT, tmp_path / "run" / "save-000001")


def test_a_killed_explorer_finishes_the_building_and_knows_its_first_home(tmp_path):
    scene = Archived(three_rooms(), tmp_path, checkpoint_period=4.0)
    scene.run_until(lambda: scene.robot.pose.x > 3.5)
    scene.archive.await_checkpoint()
    first_run, driven = contents(tmp_path), scene.distance
    assert len(first_run) == 1 + len(FILES)  # each checkpoint replaced the one before

    scene.restart()
    scene.wait(1)
    assert scene.explorer.status.distance_m == pytest.approx(driven, abs=2.5)
    scene.explorer.reset()
    scene.finish(State.HOME)
    scene.assert_at(START)
    scene.explorer.start()
    scene.assert_completes()
    assert first_run.items() < contents(tmp_path).items()
    assert read_save(tmp_path).decisions[-1].state == "complete"


def test_a_mission_that_turned_back_is_saved_and_resumes_with_a_new_budget(tmp_path):
    scene = Archived(three_rooms(), tmp_path, time_budget=20.0, checkpoint_period=0.0)
    scene.finish(State.INCOMPLETE)
    assert [answer.accepted for answer in scene.answers] == [True]
    scene.restart(time_budget=75.0)
    scene.wait(1)
    assert scene.explorer.status.time_s < 2
    scene.assert_completes()


def test_the_map_and_all_that_was_learned_come_back(tmp_path):
    hall = building(6, 2, (2, 1.7, 2.6, 2))
    hazards = Hazards(low_obstacles=np.array([(1.8, 1.0, 0.12)]), slow_floor=np.array([(3.6, 1.0, 1.2)]))
    scene = Archived(hall, tmp_path, Pose(1, 1), hazards, autostart=False, interest_points=[30.0, 1.0])
    scene.wait(1)
    scene.explorer.go_to(Pose(5.3, 1))
    scene.run_until(lambda: scene.robot.pose.x > 4.9)
    assert scene.archive.save().accepted
    before = scene.explorer.learned()
    assert len(before.barred)
    assert len(before.slow_places)
    saved = load_map(find_save(tmp_path) / "map.yaml")
    assert np.array_equal(saved.cells, before.map.cells)
    assert set(np.unique(saved.cells)) == {-1, 0, 100}
    cost_home = scene.explorer.status.cost_home_m

    scene.restart(interest_points=[])
    scene.wait(0.7)
    after = scene.explorer.learned()
    assert after.home == before.home
    for name in ("barred", "slow_places", "interests"):
        assert np.allclose(getattr(after, name), getattr(before, name)), name
    assert scene.explorer.status.cost_home_m == pytest.approx(cost_home, abs=2)
    states = read_save(tmp_path).states
    assert np.array_equal(states["successors"] >= 0, np.isfinite(states["costs"]))


def test_the_robot_drives_on_while_a_checkpoint_waits_for_the_disk(tmp_path, monkeypatch):
    disk = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: disk.wait(30))
    scene = Archived(three_rooms(), tmp_path, checkpoint_period=1.0)
    scene.run_until(lambda: scene.robot.pose.distance_to(START) > 1)
    assert not scene.answers
    disk.set()
    assert scene.archive.await_checkpoint().accepted
    assert find_save(tmp_path).name == "save-000001"  # none queued up behind it
    assert read_save(tmp_path).learned.spent == (0, 0)  # as it was when the robot set off

    scene.run_until(lambda: scene.answers)
    assert scene.answers[0].accepted
    scene.wait(0.1)
    assert scene.archive.save().accepted
    assert read_save(tmp_path).learned.spent[0] == scene.explorer.status.time_s


def test_losing_an_input_writes_the_record(tmp_path):
    scene = Archived(two_rooms(), tmp_path, checkpoint_period=0.0)
    scene.wait(2)
    assert not scene.answers
    scene.spoil = lambda _, readings: readings._replace(sweep=None)
    scene.wait(2)
    assert read_save(tmp_path).decisions


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_save_of_every_format_still_resumes(folder):
    grid, home = generate_building(0, 6)
    saved = read_save(folder)
    scene = Scene(grid, saved.decisions[-1].pose)
    scene.explorer.resume(saved.learned)
    scene.finish(State.COMPLETE)
    scene.assert_at(home)


@pytest.mark.parametrize("shift", [None, Pose(0.4, 0.4), Pose(0, 0, 0.15), Pose(50, 0)])
def test_a_save_of_another_building_or_in_another_frame_is_refused(copy, tmp_path, shift):
    grid, start = generate_building(0 if shift else 1, 6)
    moved = type(grid)(grid.cells, grid.resolution, shift or grid.origin)
    stored = contents(tmp_path)
    scene = Archived(moved, tmp_path, moved.origin.compose(start), resume_from=str(copy))
    scene.wait(2)
    assert (scene.state, scene.distance) == (State.PAUSED, 0)
    assert "does not fit the live map" in scene.reason
    assert not scene.archive.save().accepted
    assert contents(tmp_path) == stored
    scene.explorer.start()
    scene.wait(1)
    assert scene.explorer.knowledge.home.distance_to(scene.start) < 0.01
    assert scene.archive.save().accepted


def test_a_resuming_explorer_stands_still_until_there_is_a_map():
    grid, start = generate_building(0, 6)
    scene = Scene(grid, start, spoil=lambda _, readings: readings._replace(map=None))
    scene.explorer.resume(read_save(FIRST_FORMAT).learned)
    scene.wait(2)
    assert (scene.state, scene.distance) == (State.WAITING, 0)
    assert "a map is needed" in scene.reason


@pytest.mark.parametrize("name", [INDEX, *FILES])
@pytest.mark.parametrize("damage", ["truncated", "emptied", "changed", "deleted"])
def test_a_damaged_save_is_refused_and_left_alone(copy, name, damage):
    whole = (copy / name).read_bytes()
    half = len(whole) // 2
    changed = whole[:half] + bytes([whole[half] ^ 1]) + whole[half + 1 :]
    (copy / name).unlink()
    if damage != "deleted":
        (copy / name).write_bytes({"truncated": whole[:half], "emptied": b"", "changed": changed}[damage])
    left = contents(copy)
    with pytest.raises(InputError, match=name if damage == "deleted" else "damaged") as refusal:
        Archive(Explorer(ROBOT.updated({"resume_from": str(copy.parent)})))
    assert str(copy) in str(refusal.value)
    assert contents(copy) == left


def test_a_newer_format_asks_for_an_upgrade(copy):
    (copy / INDEX).write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(InputError, match=f"format {FORMAT + 1}.*upgrade"):
        read_save(copy)


def test_nothing_to_resume_or_to_save_is_said_so(tmp_path):
    with pytest.raises(InputError, match="no saved run"):
        Archived(two_rooms(), tmp_path, resume_from="latest")
    assert "nothing to save" in Archived(two_rooms(), tmp_path).archive.save().message
    assert "save_folder is empty" in Archived(two_rooms(), "").archive.save().message


def test_a_full_disk_loses_nothing_and_does_not_stop_the_mission(tmp_path, monkeypatch):
    scene = Archived(two_rooms(), tmp_path, checkpoint_period=0.0)
    scene.wait(2)
    assert scene.archive.save().accepted
    stored = contents(tmp_path)

    # Writes really fail, part of the way through the map and then through the arrays.
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    try:
        for room in (100, (find_save(tmp_path) / "map.pgm").stat().st_size):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            assert not scene.archive.save().accepted
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)

    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", no_space)
        scene.assert_completes()
    assert "No space left" in scene.answers[-1].message
    assert contents(tmp_path) == stored
    assert scene.archive.save().accepted
