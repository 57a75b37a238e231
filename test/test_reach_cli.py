"""`explore_nav reach` as a user runs it."""

import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from explore_nav.cli.main import main


def reach(capsys, *words):
    status = main(["reach", *map(str, words)])
    return status, *capsys.readouterr()


@pytest.fixture
def ring(tmp_path):
    np.savez(tmp_path / "ring.npz", P=np.roll(np.eye(6, dtype=np.float32), 1, axis=1)[:, None])
    return tmp_path / "ring.npz"


@pytest.fixture
def two_rooms(tmp_path):
    """3 x 1 m, cut by a wall 1.5 m from the left."""
    pixels = np.full((10, 30), 254, np.uint8)
    pixels[:, 15] = 0
    Image.fromarray(pixels).save(tmp_path / "rooms.png")
    keys = "resolution: 0.1\norigin: [10, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    (tmp_path / "rooms.yaml").write_text(f"image: rooms.png\n{keys}")
    return tmp_path / "rooms.yaml"


@pytest.mark.parametrize("method", ["practical", "meta-explore", "disco", "ucb-explore"])
def test_npz_with_each_method(capsys, ring, method):
    status, out, _ = reach(capsys, ring, "--radius", 3, "--epsilon", 0.2, "--method", method, "--json")
    report = json.loads(out)
    assert (status, report["known"], report["oracle"]["correct"]) == (0, [0, 1, 2, 3], True)
    assert report["expected_steps"] == pytest.approx([0, 1, 2, 3], rel=0.15)


def test_a_seed_replays(capsys):
    first, again, other = (reach(capsys, "door", "--seed", seed)[1] for seed in (1, 1, 2))
    assert first == again != other


def test_step_budget_gives_a_partial_result(capsys):
    status, out, _ = reach(capsys, "grid5", "--max-steps", 200, "--json")
    report = json.loads(out)
    assert (status, report["complete"], report["steps"]) == (1, False, 200)
    assert 1 < len(report["known"]) < 22
    assert "INCOMPLETE" in reach(capsys, "grid5", "--max-steps", 200)[1]


def test_comparison(capsys, ring):
    status, out, _ = reach(capsys, ring, "--radius", 2, "--compare", "--runs", 2, "--tune-disco", 1)
    rows = out.splitlines()[2:]
    assert (status, len(rows)) == (0, 4)
    assert all(row.count("2/2") == 2 for row in rows)


def test_map_and_picture(capsys, two_rooms, tmp_path):
    picture = tmp_path / "out" / "times.png"
    words = "--radius", 8, "--start", 10.25, 0.25, "--picture", picture, "--json"
    status, out, _ = reach(capsys, two_rooms, *words)
    assert status == 0
    assert json.loads(out)["positions"] == [[x, y] for y in (0.25, 0.75) for x in (10.25, 10.75, 11.25)]
    pixels = np.asarray(Image.open(picture).convert("RGB"), int)
    coloured = np.ptp(pixels, axis=2) > 40
    width = coloured.shape[1]
    assert coloured[:, : width // 3].mean() > 0.1
    assert not coloured[:, width // 2 : width * 3 // 4].any()


def assert_refused(capsys, words, cause):
    status, out, error = reach(capsys, *words)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("maze", "one of chain"),
        ("absent.npz --radius 2", "absent.npz"),
        ("door --radius 0.5", "radius"),
        ("door --radius nan", "radius"),
        ("door --radius 1e9", "radius"),
        ("door --epsilon 0", "epsilon"),
        ("door --delta 1", "delta"),
        ("door --seed -1", "--seed"),
        ("door --runs 0", "--runs"),
        ("door --max-steps -1", "max_steps"),
        ("door --method meta-explore --episodes 0", "episodes"),
        ("door --method disco --disco-scale 0", "scale"),
        ("door --tune-disco 5", "--method disco"),
        ("door --picture door.png", "grid or a map"),
        ("door --start 0 0", "map file"),
        ("grid5 --picture grid.txt", ".png"),
    ],
)
def test_bad_options(capsys, words, cause):
    assert_refused(capsys, words.split(), cause)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "needs --radius"),
        ("--radius 3 --start 11.55 0.5", "free floor"),
        ("--radius 3 --start 0 0", "free floor"),
        ("--radius 3 --start nan 0", "--start"),
        ("--radius 3 --slip 2", "slip"),
        ("--radius 3 --cell-size 0", "--cell-size"),
    ],
)
def test_bad_map_options(capsys, two_rooms, words, cause):
    assert_refused(capsys, [two_rooms, *words.split()], cause)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"Q": np.ones((1, 1, 1))}, "no array named P"),
        ({"P": np.ones((2, 2))}, "shape"),
        ({"P": np.full((2, 1, 2), 0.4)}, "P[0, 0, :] sums to 0.8"),
        ({"P": np.array([[[1, 0]], [[-0.5, 1.5]]])}, "P[1, 0, 0] is -0.5"),
        ({"P": np.full((1, 1, 1), np.nan)}, "not a probability"),
        ({"P": np.array([[[None]]])}, "real numbers"),
    ],
)
def test_bad_arrays(capsys, tmp_path, arrays, cause):
    np.savez(tmp_path / "bad.npz", **arrays)
    assert_refused(capsys, [tmp_path / "bad.npz", "--radius", 2], cause)


def test_a_file_that_is_no_archive(capsys, tmp_path):
    (tmp_path / "text.npz").write_text("hello")
    assert_refused(capsys, [tmp_path / "text.npz", "--radius", 2], "not a readable .npz")


def test_a_huge_array_is_refused_from_its_header(capsys, tmp_path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**5, 4, 10**5)}
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive, archive.open("P.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, header)
    assert_refused(capsys, [tmp_path / "huge.npz", "--radius", 2], "the limit is")
