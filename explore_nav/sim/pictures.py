"""Pictures of a run: a still with the coverage curve, and a small animation. Neither needs a display."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from explore_nav.maps.grid import FREE, UNKNOWN, Grid
from explore_nav.maps.path import arc_lengths
from explore_nav.maps.pose import Pose

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = {
    "unknown": "#dde2e8",
    "free": "#ffffff",
    "wall": "#222b38",
    "trail": "#2f7fd1",
    "plan": "#f0671e",
    "tour": "#f7b98a",
    "home": "#17a05e",
    "faint": "#6b7685",
}
INK = {name: index for index, name in enumerate(COLOURS)}  # positions in the palette
PALETTE = np.array([ImageColor.getrgb(colour) for colour in COLOURS.values()], np.uint8)
MARGIN_M = 0.5
MAP_SIDE_PX = 1000  # in the still
ANIMATION_SIDE_PX = 600
MAX_FRAMES = 150
FRAME_MS, LAST_FRAME_MS = 80, 2500
CAPTION_PX = 20


@dataclass(frozen=True, eq=False)
class Frame:
    """What the robot knew and meant to do at one moment. `path` and `tour` are (k, 2), and may be empty."""

    time_s: float
    grid: Grid
    path: np.ndarray
    tour: np.ndarray


def draw_run(
    path: str | Path,
    explored: Grid,
    trajectory: np.ndarray,
    distances_m: np.ndarray,
    coverage_curve: np.ndarray,
    title: str,
) -> None:
    """Draw the map with `trajectory` (n, 4: t, x, y, yaw), and the coverage (0 to 1) at each distance."""
    from matplotlib.figure import Figure  # takes longer to import than most commands take to run

    view = View.around([explored], trajectory[:, 1:3], MAP_SIDE_PX)
    map_inches = np.maximum(np.array(view.size) / 100, (5, 2))
    width, height = max(map_inches[0], 8) + 1.2, map_inches[1] + 3.6
    figure = Figure(figsize=(width, height), dpi=130)
    across = (0.8 / width, 1 - 1.2 / width)
    map_axes = figure.add_axes((across[0], 2.7 / height, across[1], map_inches[1] / height))
    curve_axes = figure.add_axes((across[0], 0.6 / height, across[1], 1.4 / height))
    figure.text(across[0], 1 - 0.4 / height, title.replace("$", r"\$"), size=14, color=COLOURS["wall"])
    _draw_map(map_axes, view, explored, trajectory)
    _draw_curve(curve_axes, distances_m, coverage_curve)
    for axes in (map_axes, curve_axes):
        axes.tick_params(colors=COLOURS["faint"], length=0, labelsize=9)
        for spine in axes.spines.values():
            spine.set_visible(False)
    figure.savefig(path, facecolor="white")


def _draw_map(axes: "Axes", view: "View", explored: Grid, trajectory: np.ndarray) -> None:
    right, top = view.corner + np.array(view.size) * view.pixel_m
    axes.imshow(PALETTE[view.paint(explored)], extent=(view.corner[0], right, view.corner[1], top))
    x, y = trajectory[:, 1], trajectory[:, 2]
    axes.plot(x, y, color=COLOURS["trail"], linewidth=1.4, label="path")
    axes.plot(x[0], y[0], "o", color=COLOURS["home"], markersize=13, markeredgecolor="white", label="home")
    axes.plot(x[-1], y[-1], "o", color=COLOURS["plan"], markersize=6, markeredgecolor="white", label="end")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=3, frameon=False, borderaxespad=0, fontsize=9)
    axes.set_xlabel("x (m)", color=COLOURS["faint"])
    axes.set_ylabel("y (m)", color=COLOURS["faint"])


def _draw_curve(axes: "Axes", distances_m: np.ndarray, coverage_curve: np.ndarray) -> None:
    percent = 100 * np.asarray(coverage_curve)
    axes.fill_between(distances_m, percent, color=COLOURS["trail"], alpha=0.12, linewidth=0)
    axes.plot(distances_m, percent, color=COLOURS["trail"], linewidth=2, clip_on=False)
    summary = f"{percent[-1]:.1f}% after {distances_m[-1]:,.0f} m"
    axes.text(1, 1.06, summary, transform=axes.transAxes, ha="right", color=COLOURS["trail"], weight="bold")
    axes.set(xlim=(0, max(distances_m[-1], 1)), ylim=(0, 100), yticks=(0, 25, 50, 75, 100), axisbelow=True)
    axes.set_xlabel("distance driven (m)", color=COLOURS["faint"])
    axes.set_ylabel("floor seen (%)", color=COLOURS["faint"])
    axes.grid(axis="y", color=COLOURS["unknown"])


def write_animation(path: str | Path, frames: list[Frame], trajectory: np.ndarray) -> None:
    """Write a looping GIF of at most MAX_FRAMES frames, spread evenly over those given."""
    if not frames:
        raise ValueError("an animation needs at least one frame")
    chosen = np.linspace(len(frames) - 1, 0, min(len(frames), MAX_FRAMES)).round().astype(int)[::-1]
    frames = [frames[index] for index in chosen]
    view = View.around([frame.grid for frame in frames], trajectory[:, 1:3], ANIMATION_SIDE_PX)
    first, *others = (_draw_frame(view, frame, trajectory) for frame in frames)
    durations = [FRAME_MS] * len(others) + [LAST_FRAME_MS]
    first.save(path, "GIF", save_all=True, append_images=others, duration=durations if others else 0, loop=0)


def _draw_frame(view: "View", frame: Frame, trajectory: np.ndarray) -> Image.Image:
    """Flat colours from one small palette are what keeps the file small."""
    captioned = np.pad(view.paint(frame.grid), ((0, CAPTION_PX), (0, 0)), constant_values=INK["unknown"])
    image = Image.fromarray(captioned)
    image.putpalette(PALETTE.tobytes())
    pen = ImageDraw.Draw(image)

    def line(points: np.ndarray, ink: str, width: int) -> None:
        if len(points) > 1:
            pen.line(view.to_pixels(points).ravel().tolist(), INK[ink], width)

    def dot(point: np.ndarray, ink: str, radius: float) -> None:
        x, y = view.to_pixels(point)
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), INK[ink])

    driven = trajectory[: max(1, int(np.searchsorted(trajectory[:, 0], frame.time_s, side="right")))]
    trail, robot = driven[:, 1:3], Pose(*driven[-1, 1:4])
    line(frame.tour, "tour", 1)
    for stop in frame.tour:
        dot(stop, "tour", 4)
    line(view.thin(trail), "trail", 2)
    line(frame.path, "plan", 2)
    dot(trail[0], "home", 7)
    dot(robot.position, "wall", 7)
    line(robot.to_parent(np.array([(0, 0), (7 * view.pixel_m, 0)])), "free", 2)
    minutes, seconds = divmod(int(frame.time_s), 60)
    distance = arc_lengths(trail)[-1]
    pen.text((10, view.size[1] + 2), f"{minutes}:{seconds:02}    {distance:.0f} m", INK["wall"])
    return image


@dataclass(frozen=True, eq=False)
class View:
    """An upright window on the map frame, whatever the grids' origins."""

    corner: np.ndarray  # lower left, in metres
    pixel_m: float
    size: tuple[int, int]  # width and height in pixels

    @classmethod
    def around(cls, grids: list[Grid], points: np.ndarray, side_px: int) -> "View":
        everything = np.vstack([points, *(_ends_of_known_rows(grid) for grid in grids)])
        low, high = everything.min(axis=0) - MARGIN_M, everything.max(axis=0) + MARGIN_M
        pixel_m = float((high - low).max()) / side_px
        width, height = np.rint((high - low) / pixel_m).astype(int).tolist()
        return cls(low, pixel_m, (width, height))

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        return (points - self.corner) / self.pixel_m * (1, -1) + (0, self.size[1])

    def thin(self, points: np.ndarray) -> np.ndarray:
        """Only the points that enter a new block of pixels: steps below a pixel draw a ragged line."""
        blocks = self.to_pixels(points) // 4
        return np.vstack([points[:1], points[1:][np.diff(blocks, axis=0).any(axis=1)], points[-1:]])

    def paint(self, grid: Grid) -> np.ndarray:
        """The grid as palette positions, top row first."""
        inks = np.full(grid.cells.shape, INK["unknown"], np.uint8)
        inks[grid.cells >= FREE] = INK["free"]
        inks[grid.cells >= 50] = INK["wall"]
        # Where a pixel spans several cells, it shows a wall if any of them is one.
        pool = max(1, math.ceil(self.pixel_m / grid.resolution))
        inks = np.pad(inks, [(0, -side % pool) for side in grid.cells.shape], constant_values=INK["unknown"])
        inks = np.maximum.reduce([inks[row::pool, column::pool] for row, column in np.ndindex(pool, pool)])
        top_left = self.corner + np.array((0, self.size[1] * self.pixel_m))
        probes = top_left + np.array([(0, 0), (1, 0), (0, -1)]) * self.pixel_m
        start, right, down = grid.origin.to_local(probes) / (grid.resolution * pool)
        matrix = np.column_stack([right - start, down - start, start]).ravel().tolist()
        affine = getattr(Image, "Transform", Image).AFFINE  # the constant moved in Pillow 9.1
        return np.asarray(
            Image.fromarray(inks).transform(self.size, affine, matrix, fillcolor=INK["unknown"])
        )


def _ends_of_known_rows(grid: Grid) -> np.ndarray:
    """Points whose bounding box, at any angle, holds all that is known."""
    known = grid.cells != UNKNOWN
    rows = np.flatnonzero(known.any(axis=1))
    first, last = known[rows].argmax(axis=1), known.shape[1] - 1 - known[rows, ::-1].argmax(axis=1)
    return grid.centre_of(np.column_stack([np.tile(rows, 2), np.concatenate([first, last])]))
