"""Random buildings of many styles: furnished, bare, racked or blocked, stretched, turned and roughened."""

import numpy as np
from scipy import ndimage

from explore_nav.sim.buildings import generate_building
from explore_nav.sim.floor_plans import RESOLUTION, cells, draw_floor_plan

Random = np.random.Generator


def draw_free_space(rng: Random) -> np.ndarray:
    """The mask of free cells, at RESOLUTION. It need not be all of one piece."""
    styles = (_furnished, _furnished, _bare, _bare, _racked, _blocked)
    free = np.pad(styles[rng.integers(len(styles))](rng), cells(1.5))
    if rng.random() < 0.5:
        _dig_recesses(rng, free)
    if rng.random() < 0.6:
        _add_clutter(rng, free)
    if rng.random() < 0.5:
        free = ndimage.rotate(free.view(np.uint8), rng.uniform(0, 90), order=0) > 0
    if rng.random() < 0.4:
        free = _roughen(rng, free)
    return np.pad(free[ndimage.find_objects(free.view(np.uint8))[0]], 4)


def _furnished(rng: Random) -> np.ndarray:
    free = generate_building(int(rng.integers(10**6, 2 * 10**6)), rng.uniform(9, 16))[0].cells == 0
    return _stretch(rng, free)


def _bare(rng: Random) -> np.ndarray:
    plan = draw_floor_plan(rng, rng.uniform(10, 18))
    free = np.zeros(plan.shape, bool)
    for box in [*plan.doors, *(space.box for space in plan.spaces)]:
        free[box.window] = True
    return _stretch(rng, free)


def _stretch(rng: Random, free: np.ndarray) -> np.ndarray:
    """Other proportions and thicker walls, with doors from about half a metre up."""
    factors = rng.uniform(0.75, 1.6, 2)
    free = ndimage.zoom(free.view(np.uint8), factors, order=0) > 0
    thickening = int(rng.integers(1 + max(int((0.8 * factors.min() - 0.55) / RESOLUTION / 2), 0)))
    return ndimage.minimum_filter(free, 2 * thickening + 1)


def _racked(rng: Random) -> np.ndarray:
    """A hall with rows of racks or pillars."""
    free = np.ones([cells(side) for side in rng.uniform(10, 24, 2)], bool)
    for _ in range(rng.integers(2, 6)):
        size = np.array((rng.uniform(0.1, 2.0), rng.uniform(0.3, 8.0)))
        pitch, counts = size + rng.uniform(0.6, 4.0, 2), rng.integers(1, (6, 3))
        first = rng.uniform(-1, np.array(free.shape) * RESOLUTION - 2)
        view = free if rng.random() < 0.5 else free.T
        for place in np.ndindex(*counts):
            view[_window(first + pitch * place, size)] = False
    return free


def _blocked(rng: Random) -> np.ndarray:
    """A maze of blocks on a lattice."""
    pitch = rng.uniform(0.7, 1.6)
    free = np.ones((rng.uniform(12, 20, 2) / pitch).astype(int), bool)
    share = rng.uniform(0.15, 0.35)
    while 1 - free.mean() < share:
        (row, column), (height, width) = rng.integers(free.shape), rng.permutation(rng.integers(1, (3, 7)))
        free[row : row + height, column : column + width] = False
    return free.repeat(cells(pitch), axis=0).repeat(cells(pitch), axis=1)


def _dig_recesses(rng: Random, free: np.ndarray) -> None:
    """Alcoves in walls. Some break through, and so make doors where no plan would put one."""
    for middle in _along_walls(rng, free, per_metre=rng.uniform(0.02, 0.1)):
        size = rng.uniform(0.4, 1.8, 2)
        free[_window(middle - size / 2, size)] = True


def _add_clutter(rng: Random, free: np.ndarray) -> None:
    inside = np.argwhere(free) * RESOLUTION
    loose = rng.choice(inside, int(len(inside) * RESOLUTION**2 * rng.uniform(0, 0.12)))
    for middle in [*_along_walls(rng, free, per_metre=rng.uniform(0.02, 0.2)), *loose]:
        size = np.exp(rng.uniform(np.log(0.1), np.log(1.6)) + rng.normal(0, 0.35, 2))
        box = free[_window(middle - size / 2, size)]
        rows, columns = (np.linspace(-1, 1, side) ** 2 for side in box.shape)
        box &= rows[:, None] + columns > (1 if rng.random() < 0.3 else 2)


def _roughen(rng: Random, free: np.ndarray) -> np.ndarray:
    """Ragged edges, as SLAM draws them."""
    noise = ndimage.gaussian_filter(rng.normal(size=free.shape), rng.uniform(0.7, 2.0))
    bumps = noise > noise.std() * rng.uniform(0.3, 1.2)
    return free & ~(bumps & ndimage.maximum_filter(~free, rng.choice((3, 5))))


def _along_walls(rng: Random, free: np.ndarray, per_metre: float) -> np.ndarray:
    edge = np.argwhere(free & ~ndimage.minimum_filter(free, 3)) * RESOLUTION
    return rng.choice(edge, int(len(edge) * RESOLUTION * per_metre))


def _window(corner: np.ndarray, size: np.ndarray) -> tuple[slice, ...]:
    return tuple(
        slice(max(cells(low), 0), max(cells(low + side), 0)) for low, side in zip(corner, size, strict=True)
    )
