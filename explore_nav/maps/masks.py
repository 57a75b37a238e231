"""Mask operations by array shifts, which beat scipy.ndimage many times over at these small radii."""

from functools import cache

import numpy as np


def dilate(mask: np.ndarray, steps: int = 1) -> np.ndarray:
    """Grow by `steps` cells in all eight directions."""
    for _ in range(steps):
        tall = mask.copy()
        tall[1:] |= mask[:-1]
        tall[:-1] |= mask[1:]
        mask = tall.copy()
        mask[:, 1:] |= tall[:, :-1]
        mask[:, :-1] |= tall[:, 1:]
    return mask


def erode(mask: np.ndarray, steps: int = 1) -> np.ndarray:
    return ~dilate(~mask, steps)


def beside(mask: np.ndarray) -> np.ndarray:
    """Cells that share a side with a cell of the mask."""
    result = np.zeros_like(mask)
    result[1:] = mask[:-1]
    result[:-1] |= mask[1:]
    result[:, 1:] |= mask[:, :-1]
    result[:, :-1] |= mask[:, 1:]
    return result


def squared_distances(mask: np.ndarray, limit: int) -> np.ndarray:
    """The squared distance in cells to the nearest cell of the mask, capped at `limit`²."""
    kind = np.min_scalar_type(2 * limit * limit).type
    squared = (~mask).astype(kind) * kind(limit * limit)
    for _ in range(2):  # once down the columns, once along the rows
        source = squared.copy()
        for step in range(1, limit):
            shifted = source + kind(step * step)
            np.minimum(squared[step:], shifted[:-step], out=squared[step:])
            np.minimum(squared[:-step], shifted[step:], out=squared[:-step])
        squared = np.ascontiguousarray(squared.T)
    return squared


def cells_of(mask: np.ndarray) -> np.ndarray:
    """As np.argwhere, and much faster on a sparse mask."""
    return np.column_stack(np.divmod(np.flatnonzero(mask), mask.shape[1]))


@cache
def disc(radius: float) -> np.ndarray:
    """The (row, column) offsets within `radius` cells, nearest first. Shared: do not change it."""
    reach = int(radius)
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    squared = (offsets * offsets).sum(axis=1)
    return offsets[np.argsort(squared, kind="stable")[: np.count_nonzero(squared <= radius * radius)]]
