"""Layers of cells on one lattice that grows as the robot goes."""

import numpy as np
from numpy.typing import DTypeLike

from explore_nav.maps.grid import check_size
from explore_nav.maps.pose import Pose

Window = tuple[slice, slice]


class Canvas:
    """A cell is a (row, column) on the lattice and keeps its name as the canvas grows.

    Its index in a layer is `cell - corner`. New cells are zero. The corner and the shape are multiples
    of `block`, and at least `border` untouched cells surround all that was covered.
    """

    def __init__(
        self, resolution: float, frame: Pose, layers: dict[str, DTypeLike], block: int = 16, border: int = 2
    ) -> None:
        self.resolution, self.frame = resolution, frame
        self._block, self._border = block, border
        self.corner = np.zeros(2, np.intp)
        self.shape = (0, 0)
        self._layers = {name: np.zeros(self.shape, dtype) for name, dtype in layers.items()}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._layers[name]

    @property
    def nbytes(self) -> int:
        return sum(layer.nbytes for layer in self._layers.values())

    def cover(self, low: np.ndarray, high: np.ndarray) -> None:
        """Grow to hold the cells from `low` up to, but without, `high`."""
        low, high = low - self._border, high + self._border
        old_low, old_high = (self.corner, self.corner + self.shape) if self.shape[0] else (high, low)
        if (low >= old_low).all() and (high <= old_high).all():
            return
        check_size(*(np.maximum(high, old_high) - np.minimum(low, old_low)).tolist())
        spare = np.maximum(np.array(self.shape) // 8, 4 * self._block)  # so that growing is rare
        low = np.where(low < old_low, (low - spare) // self._block * self._block, old_low)
        high = np.where(high > old_high, -(-(high + spare) // self._block) * self._block, old_high)
        self.grow_to(low, high)

    def grow_to(self, low: np.ndarray, high: np.ndarray) -> None:
        """Hold exactly these cells, which include all that are held now."""
        old_low, old_high = self.corner, self.corner + self.shape
        self.corner, self.shape = low, (int(high[0] - low[0]), int(high[1] - low[1]))
        for name, old in self._layers.items():
            self._layers[name] = np.zeros(self.shape, old.dtype)
            if old.size:
                # The system lends no memory for pages that are never written, and most layers are sparse.
                np.copyto(self._layers[name][self.window(old_low, old_high)], old, where=old != 0)

    def window(self, low: np.ndarray, high: np.ndarray) -> Window:
        """The slices of a layer from cell `low` up to `high`, cut to the canvas."""
        top, left = np.maximum(low - self.corner, 0).tolist()
        bottom, right = np.maximum(high - self.corner, 0).tolist()
        return slice(top, min(bottom, self.shape[0])), slice(left, min(right, self.shape[1]))

    def cut(self, name: str, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """A copy of a layer from cell `low` up to `high`, with zeros where that is off the canvas."""
        inside = self._layers[name][self.window(low, high)]
        top, left = np.maximum(self.corner - low, 0)
        result = np.zeros(high - low, inside.dtype)
        result[top : top + inside.shape[0], left : left + inside.shape[1]] = inside
        return result

    def lattice_of(self, points: np.ndarray) -> np.ndarray:
        """Fractional (row, column) of points (..., 2)."""
        return self.frame.to_local(points)[..., ::-1] / self.resolution

    def cell_of(self, points: np.ndarray) -> np.ndarray:
        return np.floor(self.lattice_of(points)).astype(np.intp)

    def centre_of(self, cells: np.ndarray) -> np.ndarray:
        return self.frame.to_parent((cells[..., ::-1] + 0.5) * self.resolution)

    def flat(self, cells: np.ndarray) -> np.ndarray:
        """Indices of covered cells in a ravelled layer."""
        return (cells[..., 0] - self.corner[0]) * self.shape[1] + (cells[..., 1] - self.corner[1])

    def unflat(self, indices: np.ndarray) -> np.ndarray:
        return np.stack(np.divmod(indices, self.shape[1]), axis=-1) + self.corner

    def read(self, name: str, cells: np.ndarray) -> np.ndarray:
        """A layer's values at any cells. Those off the canvas read as its border does."""
        rows = np.minimum(np.maximum(cells[..., 0] - self.corner[0], 0), self.shape[0] - 1)
        columns = np.minimum(np.maximum(cells[..., 1] - self.corner[1], 0), self.shape[1] - 1)
        return self._layers[name][rows, columns]

    def pose_of(self, cell: np.ndarray) -> Pose:
        """The pose of a cell's outer corner: the origin of a grid that starts there."""
        return self.frame.compose(Pose(float(cell[1]) * self.resolution, float(cell[0]) * self.resolution))
