"""Where the operator does not want the robot: outside a boundary, in polygons, or under a mask."""

from typing import NamedTuple

import numpy as np

from explore_nav.maps.canvas import Canvas
from explore_nav.maps.grid import Grid

MASKED_FROM = 50  # lower values in a Nav2 keep-out mask only discourage


class Limits(NamedTuple):
    """Polygons are (n, 2) in the map frame."""

    boundary: np.ndarray | None = None
    keep_out: tuple[np.ndarray, ...] = ()
    mask: Grid | None = None

    @property
    def exist(self) -> bool:
        return self.boundary is not None or bool(self.keep_out) or self.mask is not None

    def forbidden(self, canvas: Canvas, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The mask of forbidden cells in a box."""
        from PIL import Image, ImageDraw  # 4 MB that a robot without limits need not hold

        height, width = (high - low).tolist()
        image = Image.new("L", (width, height), int(self.boundary is not None))
        polygons = [] if self.boundary is None else [(self.boundary, 0)]
        for corners, value in polygons + [(corners, 1) for corners in self.keep_out]:
            pixels = np.floor(canvas.lattice_of(corners) - low)[:, ::-1]
            ImageDraw.Draw(image).polygon(pixels.ravel().tolist(), fill=value, outline=1)
        forbidden = np.array(image, bool)
        if self.mask is not None:
            cells = self.mask.cell_of(canvas.centre_of(np.moveaxis(np.indices((height, width)), 0, -1) + low))
            covered = self.mask.contains(cells)
            forbidden[covered] |= self.mask.cells[tuple(cells[covered].T)] >= MASKED_FROM
        return forbidden
