"""`explore_nav route` and `explore_nav replay`."""

import json
import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scenes import ROBOT, START, Scene, building, three_rooms

from explore_nav.cli.main import main
from explore_nav.maps.grid import Grid
from explore_nav.maps.path import arc_lengths, points_along
from explore_nav.maps.pose import Pose
from explore_nav.parameters import STRATEGIES
from explore_nav.planning import flight_record
from explore_nav.planning.archive import snapshot
from explore_nav.planning.learned import Learned
from explore_nav.planning.memory import memory_of
from explore_nav.planning.records import Records
from explore_nav.planning.replay import repeat
from explore_nav.planning.saves import FORMAT, Save, read_save, write_save
from explore_nav.sim.buildings import generate_building
from explore_nav.sim.world import World

NOWHERE = np.empty((0, 2))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    scene = Scene(three_rooms())
    scene.assert_completes()
    return write_save(tmp_path_factory.mktemp("run"), snapshot(scene.explorer))


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def call(*words):
    return main([str(word) for word in words])


def route(capsys, *words):
    assert call("route", *words, "--json") == 0
    return json.loads(capsys.readouterr().out)


def test_a_route_is_printed_and_drawn(run, capsys):
    assert call("route", run.parent, "--to", 7, 0.7) == 0
    assert "from (1.0, 1.0) to (7.0, 0.7)" in capsys.readouterr().out
    assert min(Image.open("route.png").size) > 300


@pytest.mark.parametrize("flag", ["--to", "--from"])
def test_a_route_is_short_and_clear_of_the_walls_all_the_way(run, capsys, flag):
    found = route(capsys, run, flag, 7, 0.7)
    points, world = np.array(found["points"]), World(three_rooms())
    assert np.allclose(points[[0, -1] if flag == "--to" else [-1, 0]], [START.position, (7, 0.7)])
    assert 6.7 < found["length_m"] < 7.8
    lengths = arc_lengths(points)
    for point in points_along(points, lengths, np.arange(0, lengths[-1], 0.05)):
        assert world.clearance(point, 1) > ROBOT.robot_radius


def test_a_route_heeds_learned_costs_and_the_mask(tmp_path, capsys):
    ring = building(6, 4, (2, 1.2, 4, 2.8))
    plain = Learned(ring, START, NOWHERE, np.empty((0, 3)), NOWHERE, NOWHERE)
    slow = np.array([(x, y, 60) for x in (2.7, 3.5) for y in (0.3, 1.1)])
    mask = Grid(np.full((2, 1), 100, np.int8), 1.0, Pose(2.5, -0.5))
    highest = []
    for learned in (plain, plain._replace(slow_places=slow), plain._replace(keep_out_mask=mask)):
        save = write_save(tmp_path, Save(learned, ROBOT, [], {}))
        highest.append(np.array(route(capsys, save, "--to", 5, 1)["points"])[:, 1].max())
    assert highest[0] < 1.2
    assert min(highest[1:]) > 2.8
    assert call("replay", save) == 2
    assert "no decision" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--to 3.05 2.5", "obstacle"),
        ("--from 3.05 2.5", "the start (3.0, 2.5) is in an obstacle"),
        ("--to -20 1", "nothing has been seen"),
        ("--to 7 1 --robot-radius 0.5", "wide enough"),
        ("--to 7 1 --max-distance-from-home 4", "max_distance_from_home"),
        ("--to 7 1 --boundary 0 0 5 0 5 3 0 3", "limits"),
        ("--to nan 1", "must lie within"),
        ("", "give --to"),
    ],
)
def test_a_route_is_refused_with_the_reason(run, capsys, words, reason):
    assert call("route", run, *words.split()) == 2
    printed = capsys.readouterr()
    assert reason in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)


def test_a_folder_without_a_save_is_refused(tmp_path, capsys):
    assert call("replay", tmp_path / "missing") == 2
    assert "no saved run" in capsys.readouterr().err


def assert_repeats_exactly(save):
    for decision in save.decisions:
        again = repeat(decision, save.learned)
        assert (again.difference, again.goal) == ("", decision.goal), decision.time
        assert decision.kept_path or np.array_equal(again.path, decision.path), decision.time


def test_the_recorded_decisions_repeat(run):
    save = read_save(run)
    assert {"exploring", "returning", "complete"} <= {decision.state for decision in save.decisions}
    assert_repeats_exactly(save)


@pytest.mark.parametrize(
    ("seconds", "parameters"),
    [
        (50, {"faults": ["all"], "map_style": "slam_toolbox"}),
        (20, {"distance_budget": 10.0, "interest_points": [40.0, 3.0], "keep_out": ["4 4 5 4 5 5"]}),
        *((6, {"strategy": strategy}) for strategy in STRATEGIES),
    ],
)
def test_every_decision_repeats_to_the_bit(seconds, parameters, tmp_path, monkeypatch):
    """If this fails, a strategy reads a layer that FlightRecord omits, or remembers more than plain data."""
    monkeypatch.setattr(flight_record, "MOST_DECISIONS", 100)
    monkeypatch.setattr(flight_record, "LONGEST_GAP_S", 0.0)
    scene = Scene(*generate_building(1), lidar_range=3.5, seed=1, **parameters)
    scene.wait(seconds)
    strategy = scene.explorer.exploration.search.strategy
    assert memory_of(strategy).keys() == vars(strategy).keys()
    save = read_save(write_save(tmp_path, snapshot(scene.explorer)))
    assert sum(decision.chose and not decision.kept_path for decision in save.decisions) >= 1
    assert_repeats_exactly(save)


def test_a_frontier_that_was_given_up_stays_so_in_the_repeat():
    scene = Scene(three_rooms())
    scene.wait(1)
    explorer, first = scene.explorer, scene.explorer.goal
    explorer.knowledge.graph.terrain.paint("dismissed", first.position, 2.0, True)
    scene.run_until(lambda: explorer.goal != first)
    assert_repeats_exactly(snapshot(explorer))


def test_a_memory_comes_back_as_it_was_and_as_strict_json():
    held = {"never": -math.inf, "count": np.int64(3), "stops": [(Pose(1, 2), None)], "rows": np.eye(2)}
    memory = memory_of(SimpleNamespace(**held, helper=object()))
    held["rows"][0, 0] = 7
    records = Records(ROBOT, {})
    text = json.dumps(records.pack({"memory": memory}), allow_nan=False)
    back = records.unpack(json.loads(text))["memory"]
    assert np.array_equal(back.pop("rows"), np.eye(2))
    assert back == {"never": -math.inf, "count": 3, "stops": [(Pose(1, 2), None)]}


def test_a_record_that_makes_no_sense_differs_and_does_not_crash(run):
    save = read_save(run)
    for change in ({"memory": {"choose": 1}}, {"extent": np.array([(0, 0), (10**6, 10**6)])}):
        assert "fails on the record" in repeat(save.decisions[0]._replace(**change), save.learned).difference


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_every_format_still_replays(number):
    save = read_save(Path(__file__).parent / f"save_format_{number}")
    repeats = [repeat(decision, save.learned) for decision in save.decisions]
    assert [again.difference for again in repeats] == ["", ""]
    assert len(repeats[-1].path)


def test_replay_tells_a_decision_that_agrees_from_one_that_does_not(run, tmp_path, capsys):
    save = read_save(run)
    first = save.decisions[0]
    wrong = first._replace(choice=Pose(0.5, 2.5), goal=Pose(0.5, 2.5))
    for decisions, status, verdict in (
        ([first], 0, "1 of 1"),
        ([first, wrong], 1, "DIFFERS: the repeat chooses"),
    ):
        assert call("replay", write_save(tmp_path, save._replace(decisions=decisions))) == status
        assert verdict in capsys.readouterr().out
    assert min(Image.open("replay.png").size) > 100


def test_the_record_is_bounded(monkeypatch):
    scene = Scene(building(3, 3))
    for number in range(flight_record.MOST_DECISIONS + 5):
        scene.explorer.go_to(Pose(1 + number % 2, 2))
        scene.wait(0.15)
    assert len(scene.explorer.record.decisions) == flight_record.MOST_DECISIONS
    monkeypatch.setattr(flight_record, "MOST_BYTES", 1000)
    scene.explorer.reset()
    scene.wait(0.15)
    assert [decision.state for decision in scene.explorer.record.decisions] == ["returning"]
