"""Explore random buildings, and note for each piece of frontier what it really hid."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from explore_nav.maps.grid import Grid
from explore_nav.maps.masks import cells_of, disc, squared_distances
from explore_nav.maps.path import arc_lengths, points_along
from explore_nav.maps.pose import Pose
from explore_nav.maps.values import UNSEEN
from explore_nav.parameters import Parameters
from explore_nav.planning.frontiers import Curves, trace_curves
from explore_nav.planning.knowledge import Knowledge
from explore_nav.planning.mission import size_up
from explore_nav.planning.patches import PIECE_M, cut_patches, measure_pieces
from explore_nav.planning.search import FrontierSearch
from explore_nav.planning.situation import Situation
from explore_nav.planning.trip import route
from explore_nav.sim.floor_plans import RESOLUTION
from training.sight import Sight
from training.worlds import Random, draw_free_space

SCAN_SPACING_M, MOST_STRIDES = 0.5, 80
LONG_FRONTIER_M, SHARE_OF_LONG = 3.0, 0.3  # long frontiers are many, and nearly all open


class Examples(NamedTuple):
    patches: np.ndarray
    measures: np.ndarray
    share_m2: np.ndarray  # of the hidden floor that the piece touches
    whole_m2: np.ndarray  # the largest unbroken hidden floor that it touches


def join(parts: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def collect(seed: int, is_strict: bool) -> list[Examples]:
    """One mission of `nearest`, so that the examples do not depend on an earlier network."""
    rng = np.random.default_rng(seed)
    parameters = Parameters(
        strategy="nearest",
        min_frontier_size=rng.uniform(0.5, 2.0),
        robot_radius=float(np.clip(rng.lognormal(math.log(0.18), 0.25), 0.08, 0.4)),
        lidar_range=float(rng.choice((3.5, 3.5, 5, 8, 8, 12))),
        lidar_beams=int(rng.integers(360, 1000)),
    )
    free = draw_free_space(rng)
    clearance = parameters.robot_radius + parameters.safety_margin
    reach = math.ceil(clearance / RESOLUTION) + 3
    room = squared_distances(~free, reach)
    parts = ndimage.label(room >= (clearance / RESOLUTION) ** 2, np.ones((3, 3)))[0]
    starts = cells_of(room == reach**2)
    if not len(starts):
        return []
    start = rng.choice(starts)
    floor = free & (squared_distances(parts == parts[tuple(start)], reach) <= (clearance / RESOLUTION) ** 2)
    noted: set[tuple[int, ...]] = set()
    situations = _glide(
        Sight(free, parameters, is_strict, rng), (start[::-1] + 0.5) * RESOLUTION, parameters, rng
    )
    return [_new_pieces(situation, floor, noted, rng) for situation in situations]


def _glide(sight: Sight, position: np.ndarray, parameters: Parameters, rng: Random) -> Iterator[Situation]:
    """Explore without dynamics, in long strides."""
    knowledge = Knowledge(parameters)
    search = FrontierSearch(knowledge)
    context = {"now": 0.0, "goal": None, "deferred": np.empty((0, 2)), "sight": parameters.lidar_range}
    sight.look_from(position)
    for _ in range(MOST_STRIDES):
        pose = Pose(*position.tolist())
        knowledge.set_map(Grid(sight.cells, RESOLUTION))
        knowledge.update(0.0, pose)
        situation = size_up(knowledge, parameters, pose, **context)
        if situation is None or (goal := search.next_goal(situation)) is None:
            return
        yield situation
        if pose.distance_to(goal) < 0.1:
            search.arrived(knowledge.graph.terrain)
        points = route(situation, goal).points
        lengths = arc_lengths(points)
        stride = min(max(rng.uniform(0.6, 2.4), lengths[-1] - parameters.lidar_range), lengths[-1])
        for position in points_along(points, lengths, np.arange(stride, 0, -SCAN_SPACING_M)[::-1]):
            sight.look_from(position)


def _new_pieces(
    situation: Situation, floor: np.ndarray, noted: set[tuple[int, ...]], rng: Random
) -> Examples:
    terrain = situation.graph.terrain
    curves = trace_curves(terrain.frontier[situation.approachable], RESOLUTION)
    pieces, middles = curves.split(PIECE_M)
    shares, wholes = _truth(
        curves, terrain.canvas.cut("view", np.zeros(2, int), np.array(floor.shape)), floor
    )
    names = [
        (*cell, size) for cell, size in zip(curves.cells[middles].tolist(), np.bincount(pieces), strict=True)
    ]
    chances = np.where(curves.length[middles] > LONG_FRONTIER_M, SHARE_OF_LONG, 1.0)
    # A piece that stays is noted again now and then, since more is known round it.
    kept = rng.random(len(names)) < chances * [0.1 if name in noted else 1 for name in names]
    noted.update(names)
    measures = measure_pieces(curves, pieces, middles, terrain)
    return Examples(
        cut_patches(terrain.canvas, curves.cells[middles])[kept],
        measures[kept],
        np.bincount(pieces, shares)[kept],
        ndimage.maximum(wholes, pieces, np.arange(len(middles)))[kept],
    )


def _truth(curves: Curves, view: np.ndarray, floor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each frontier cell, its even share of the hidden floor that it touches, and all of that floor."""
    pockets = ndimage.label(floor & (view == UNSEEN))[0]
    areas = np.bincount(pockets.ravel()) * RESOLUTION**2
    areas[0] = 0
    touched = pockets.take((curves.cells[:, None] + disc(2.0)) @ (pockets.shape[1], 1), mode="clip")
    pocket = touched[np.arange(len(touched)), areas[touched].argmax(axis=1)]
    return areas[pocket] / np.bincount(pocket)[pocket], areas[pocket]
