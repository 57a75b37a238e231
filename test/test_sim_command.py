"""`explore_nav sim`: its files, its exit status and its errors."""

import json
import runpy
from dataclasses import replace

import numpy as np
import pytest
from scenes import two_rooms

from explore_nav.cli.main import main
from explore_nav.maps.files import load_map, save_map
from explore_nav.maps.grid import FREE
from explore_nav.maps.pose import Pose

ROBOT_FLAGS = ["--robot-radius", "0.175", "--max-speed", "0.5"]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    path = tmp_path_factory.mktemp("world") / "map.yaml"
    save_map(replace(two_rooms(), origin=Pose()), path)
    return path


@pytest.fixture(scope="module")
def run(world, tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "new"
    assert main(["sim", str(world), "--start", "1", "1", "0.5", "--out", str(out), *ROBOT_FLAGS]) == 0
    return out


def test_a_run_writes_its_trajectory_report_map_and_picture(run):
    report = json.loads((run / "report.json").read_text())
    assert (report["state"], report["collisions"], report["parameters"]["max_speed"]) == ("complete", 0, 0.5)
    assert {"coverage", "distance_m", "time_s", "decision_ms_p50", "decision_ms_p99"} <= report.keys()
    trajectory = np.genfromtxt(run / "trajectory.csv", delimiter=",", names=True)
    assert trajectory.dtype.names == ("t", "x", "y", "yaw")
    assert tuple(trajectory[0]) == (0, 1, 1, 0.5)
    assert np.allclose(np.diff(trajectory["t"]), 0.1)
    floor = np.count_nonzero(load_map(run / "map.yaml").cells == FREE) * 0.05**2
    assert floor == pytest.approx(report["floor_m2"], rel=0.1)
    assert (run / "run.png").read_bytes().startswith(b"\x89PNG")


def test_an_outside_referee_agrees_with_the_report(shared, world, run):
    score = runpy.run_path(str(shared / "referee.py"))["score"](world, run / "trajectory.csv")
    report = json.loads((run / "report.json").read_text())
    assert score["coverage"] >= 0.98
    assert not score["collided"]
    assert score["home_error_m"] <= 0.1
    assert score["top_speed_mps"] <= 0.501
    for key in ("coverage", "distance_m", "time_s", "home_error_m"):
        assert report[key] == pytest.approx(score[key], abs=0.011)


def test_the_default_robot_completes_from_a_start_of_its_own_choosing(world, capsys):
    assert main(["sim", str(world)]) == 0
    assert "0 collisions" in capsys.readouterr().out


def test_an_incomplete_run_exits_with_one(world, capsys):
    assert main(["sim", str(world), "--start", "1", "1", "--distance-budget", "2", *ROBOT_FLAGS]) == 1
    assert capsys.readouterr().out.startswith("incomplete: ")


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--start", "3.15", "2.5"], "does not fit"),
        (["--start", "-40", "2"], "does not fit"),
        (["--start", "1"], "start"),
        (["--max-speed", "fast"], "max_speed"),
        (["--params-file", "no-such-file.yaml"], "no-such-file.yaml"),
        (["--animate"], "--out"),
    ],
)
def test_bad_input_gets_one_line_and_exits_with_two(world, capsys, flags, named):
    assert main(["sim", str(world), *flags]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line


def test_the_explored_map_never_replaces_the_world(world):
    before = world.read_bytes()
    assert main(["sim", str(world), "--out", str(world.parent)]) == 2
    assert world.read_bytes() == before
