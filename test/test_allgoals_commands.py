import json

import numpy as np
import pytest
from PIL import Image

from explore_nav.allgoals import comparison
from explore_nav.allgoals.labels import Labels
from explore_nav.cli.main import main


@pytest.fixture(autouse=True)
def fewer_pairs(monkeypatch):
    monkeypatch.setattr(comparison, "CHECKED_PAIRS", 500)


def run_json(capsys, line, *more):
    assert main([*line.split(), *map(str, more), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("method", "runs", "paper_steps"),
    [("random", 600, 4200), ("semi-random", 600, 2200), ("all-goals", 20, 410)],
)
def test_gridworld_repeats_the_papers_results(capsys, method, runs, paper_steps):
    # The length of a random walk has a long tail, so its mean needs many runs.
    result = run_json(capsys, f"gridworld --size 10 --runs {runs} --method {method} --seed 1")
    assert result["mean_lower_bound"] == pytest.approx(340, rel=0.01)
    assert result["mean_steps"] == pytest.approx(paper_steps, rel=0.15)


@pytest.mark.parametrize(("size", "runs"), [(10, 20), (27, 3), (73, 1)])
def test_reversible_is_within_two_percent_of_the_bound(capsys, size, runs):
    result = run_json(capsys, f"gridworld --size {size} --runs {runs} --method reversible")
    assert 1 <= result["mean_steps"] / result["mean_lower_bound"] <= 1.02


def test_a_method_gives_the_same_result_alone_and_beside_the_others(capsys, tmp_path):
    together = run_json(capsys, "gridworld --size 6 --runs 3 --plot", tmp_path / "new" / "figure.png")
    for result in together["methods"]:
        alone = run_json(capsys, "gridworld --size 6 --runs 3 --method", result["method"])
        assert alone["mean_steps"] == result["mean_steps"]
    assert Image.open(tmp_path / "new" / "figure.png").width > 500


def test_compress_compares_every_scheme(capsys, tmp_path):
    graphs = run_json(capsys, "compress --size 5 12 --plot", tmp_path / "sizes.png")["graphs"]
    dense, *labels = graphs[1]["storage"]
    assert dense["entries"] == graphs[1]["states"] ** 2
    assert [figures["scheme"] for figures in labels] == ["greedy", "heuristic", "incremental"]
    assert all(figures["nbytes"] < dense["nbytes"] and not figures["wrong_answers"] for figures in labels)
    assert Image.open(tmp_path / "sizes.png").width > 500


def write_map(folder, pixels):
    Image.fromarray(pixels).save(folder / "map.png")
    keys = "image: map.png, resolution: 0.05, origin: [0, 0, 0], negate: 0"
    (folder / "map.yaml").write_text(f"{{{keys}, occupied_thresh: 0.65, free_thresh: 0.196}}")
    return folder / "map.yaml"


def test_compress_is_exact_on_a_map_of_two_rooms(capsys, tmp_path):
    pixels = np.pad(np.full((70, 110), 254, np.uint8), 2)
    pixels[:45, 55:57] = 0
    (graph,) = run_json(capsys, "compress", write_map(tmp_path, pixels))["graphs"]
    assert graph["states"] > 10
    assert [figures["wrong_answers"] for figures in graph["storage"]] == [0, 0, 0, 0]


def test_compress_refuses_a_map_with_no_room_for_the_robot(capsys, tmp_path):
    assert main(["compress", str(write_map(tmp_path, np.zeros((20, 20), np.uint8)))]) == 2
    assert "map.yaml" in capsys.readouterr().err


def test_compress_notices_wrong_first_actions(capsys, monkeypatch):
    look_up = Labels.look_up
    monkeypatch.setattr(Labels, "look_up", lambda *arguments: (look_up(*arguments)[0], 0))
    assert main(["compress", "--size", "4"]) == 1


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("gridworld --size 0", "--size"),
        ("gridworld --size 4500", "side of the grid"),
        ("gridworld --runs 0", "--runs"),
        ("gridworld --runs 1000000000", "--runs"),
        ("gridworld --seed -1", "--seed"),
        ("gridworld --plot figure.doc", "--plot"),
        ("compress --size 10 4500", "side of the grid"),
        ("compress a.yaml --size 10", "not both"),
    ],
)
def test_bad_input_gets_one_line(capsys, line, named):
    assert main(line.split()) == 2
    output = capsys.readouterr()
    assert named in output.err and output.err.count("\n") == 1 and not output.out
