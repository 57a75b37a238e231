import json

import numpy as np
import pytest
from scenes import two_rooms

from explore_nav.cli.main import main
from explore_nav.maps.files import save_map
from explore_nav.sim.comparison import ratio, tenfold_growth


@pytest.fixture
def worlds(tmp_path):
    save_map(two_rooms(), tmp_path / "worlds/flat.yaml")
    (tmp_path / "worlds/index.csv").write_text(
        "name,start_x,start_y\r\nflat,1.0,1.5\r\n", encoding="utf-8-sig"
    )
    return tmp_path / "worlds"


def test_contenders_share_their_cases_and_a_second_run_resumes(worlds, tmp_path, capsys):
    out = tmp_path / "out"
    command = [
        "bench",
        str(worlds),
        "--strategies",
        "tour",
        "nearest",
        "--lidar-ranges",
        "8",
        "--out",
        str(out),
    ]
    assert main(command) == 0
    runs = json.loads((out / "bench.json").read_text())
    ours, theirs = runs[:2], runs[2:]
    assert [run["start"] for run in ours] == [run["start"] for run in theirs]
    assert ours[0]["start"] == [1.0, 1.5, 0.0] != ours[1]["start"]
    assert all(run["coverage"] >= 0.98 and run["parameters"]["max_speed"] == 0.5 for run in runs)
    expected = np.sqrt(
        np.prod([a["distance_m"] / b["distance_m"] for a, b in zip(ours, theirs, strict=True)])
    )
    row = next(line for line in capsys.readouterr().out.splitlines() if "tour / nearest" in line)
    assert row.split("|")[2].split()[0] == f"{expected:.2f}"
    assert (out / "bench.png").stat().st_size > 0

    log = (out / "runs.jsonl").read_text()
    assert main(command) == 2
    assert "--resume" in capsys.readouterr().err
    assert main([*command, "--resume"]) == 0
    assert (out / "runs.jsonl").read_text() == log


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--strategies", "closest"], "strategy must be one of"),
        (["--strategies", "nearest:min_frontier=1"], "did you mean 'min_frontier_size'"),
        (["--worlds", "castle"], "no world named castle"),
        (["--held-out", "castle"], "castle"),
        (["--lidar-ranges", "0"], "lidar_range must be between"),
        (["--starts", "0"], "--starts"),
    ],
)
def test_bad_input_is_named(worlds, capsys, words, cause):
    assert main(["bench", str(worlds), *words]) == 2
    assert cause in capsys.readouterr().err


def test_a_ratio_leaves_out_cases_that_either_side_did_not_reach():
    def runs(*distances):
        return [
            {"world": "w", "start_number": n, "lidar_range": 8, "to_99": d} for n, d in enumerate(distances)
        ]

    result = ratio(runs(1, 8, None, 5), runs(2, 1, 3, None), "to_99")
    assert (result.mean, result.spread, result.cases) == pytest.approx((2, 4, 2))


def test_growth_is_given_for_ten_times_the_floor_unless_the_floors_are_too_alike():
    areas = np.array([50.0, 200.0, 1000.0])
    assert tenfold_growth(areas, 3 * np.sqrt(areas)) == "×3.2"
    assert tenfold_growth(areas + 1000, areas) == "-"
