"""The cells that a scan's beams cross and end in."""

from typing import NamedTuple

import numpy as np

from explore_nav.maps.canvas import Canvas
from explore_nav.maps.pose import Pose
from explore_nav.maps.scan import Scan


class Trace(NamedTuple):
    """Flat canvas indices, valid until the canvas next grows."""

    crossed: np.ndarray  # once for each beam that crosses the cell
    hit: np.ndarray
    low: np.ndarray  # the cells that bound both
    high: np.ndarray


def trace(canvas: Canvas, scan: Scan, pose: Pose, *, clear_range: float, hit_range: float = np.inf) -> Trace:
    """Follow each beam, growing the canvas to fit.

    Empty beams are followed for `clear_range`, the others to their hit or for `hit_range`.
    """
    valid = ~np.isnan(scan.ranges)
    ranges = scan.ranges[valid]
    lengths = np.where(np.isinf(ranges), min(clear_range, scan.reach), np.minimum(ranges, hit_range))
    start = canvas.lattice_of(pose.to_parent(scan.origin))
    angles = scan.bearings[valid] + (pose.yaw - canvas.frame.yaw)
    spans = np.stack((np.sin(angles), np.cos(angles))) * (lengths / canvas.resolution)
    low = np.floor(start + spans.min(axis=1, initial=0)).astype(np.intp)
    high = np.floor(start + spans.max(axis=1, initial=0)).astype(np.intp) + 1
    canvas.cover(low, high)
    row, column = (start - canvas.corner).tolist()
    width = canvas.shape[1]

    # One sample for each cell along a beam's longer axis, stopping short of its end.
    longer = np.maximum(np.abs(spans).max(axis=0), 1e-9)
    counts = (longer + 0.5).astype(np.intp)
    strides = (spans / longer).astype(np.float32)
    steps = np.arange(counts.sum(), dtype=np.float32)
    steps -= np.repeat((np.cumsum(counts) - counts).astype(np.float32), counts)
    crossed = (np.repeat(strides[0], counts) * steps + row).astype(np.int32) * width
    crossed += (np.repeat(strides[1], counts) * steps + column).astype(np.int32)

    ends = spans[:, lengths == ranges]
    hit = (row + ends[0]).astype(np.intp) * width + (column + ends[1]).astype(np.intp)
    return Trace(crossed.astype(np.intp), hit, low, high)
