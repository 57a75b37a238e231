import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from explore_nav.maps.grid import Grid
from explore_nav.maps.pose import Pose
from explore_nav.sim import pictures
from explore_nav.sim.pictures import INK, PALETTE, Frame, draw_run, write_animation

NOTHING = np.empty((0, 2))
STANDING = np.array([[0.0, 1, 1, 0]])


def where(image, ink):
    """(x, y) of the pixels of one colour."""
    return np.argwhere((np.asarray(image.convert("RGB")) == PALETTE[INK[ink]]).all(axis=2))[:, ::-1]


def read_frames(path):
    with Image.open(path) as animation:
        return [frame.convert("RGB") for frame in ImageSequence.Iterator(animation)]


def test_the_still_puts_home_on_a_rotated_map(tmp_path):
    cells = np.zeros((60, 200), np.int8)
    cells[10:50, 140:180] = 100
    grid = Grid(cells, 0.05, Pose(5, -3, 2.0))
    home, end = grid.centre_of(np.array([(30, 160), (30, 20)]))  # home is in the middle of the block
    trajectory = np.array([[0, *home, 0], [20, *end, 0]])
    draw_run(tmp_path / "run.png", grid, trajectory, np.array([0, 7]), np.array([0.3, 1]), r"a $\name$")
    with Image.open(tmp_path / "run.png") as image:
        below_legend = image.crop((0, 120, *image.size))
        home_pixel, block_pixel = (np.median(where(below_legend, ink), axis=0) for ink in ("home", "wall"))
        assert home_pixel == pytest.approx(block_pixel, abs=6)
        assert len(where(image, "trail")) > 1000


def test_a_run_that_never_began_can_be_drawn(tmp_path):
    blank = Grid(np.full((4, 4), -1, np.int8), 0.05)
    draw_run(tmp_path / "run.png", blank, STANDING, np.zeros(1), np.zeros(1), "")
    write_animation(tmp_path / "run.gif", [Frame(0, blank, NOTHING, NOTHING)], STANDING)
    assert (tmp_path / "run.png").exists() and len(read_frames(tmp_path / "run.gif")) == 1


def test_walls_stand_still_while_the_grid_grows_and_turns(tmp_path):
    cells = np.zeros((40, 60), np.int8)
    cells[5:10, 50:55] = 100
    grids = [
        Grid(cells, 0.05),
        Grid(np.pad(cells, ((20, 0), (40, 0))), 0.05, Pose(-2, -1)),
        Grid(cells[::-1, ::-1], 0.05, Pose(3, 2, math.pi)),
    ]
    plan = np.array([(1, 1), (2, 1.5)])
    frames = [Frame(time, grid, plan, plan[1:]) for time, grid in enumerate(grids)]
    write_animation(tmp_path / "run.gif", frames, STANDING)
    images = read_frames(tmp_path / "run.gif")
    blocks = [walls[walls[:, 0] > 450] for walls in (where(image, "wall") for image in images)]
    assert len(blocks) == 3 and len(blocks[0]) > 500
    assert all(block.mean(axis=0) == pytest.approx(blocks[0].mean(axis=0), abs=1) for block in blocks)
    assert len(where(images[1], "free")) > 2 * len(where(images[0], "free"))
    assert len(where(images[0], "plan")) and len(where(images[0], "tour"))


def test_long_runs_are_thinned_and_thin_walls_survive_shrinking(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_FRAMES", 3)
    cells = np.zeros((200, 2000), np.int8)
    cells[:, 101::101] = 100
    write_animation(
        tmp_path / "run.gif", [Frame(t, Grid(cells, 0.05), NOTHING, NOTHING) for t in range(9)], STANDING
    )
    images = read_frames(tmp_path / "run.gif")
    assert len(images) == 3
    walls = where(images[-1], "wall")
    assert np.count_nonzero(np.diff(walls[walls[:, 1] == 20, 0]) > 1) + 1 == 19


def test_importing_leaves_matplotlib_unloaded():
    check = "import sys, explore_nav.sim.pictures; assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True, cwd=Path(__file__).parents[1])
