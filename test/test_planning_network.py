"""The benefit network: its arithmetic, its pictures, and how well it guesses in buildings new to it."""

import numpy as np
import pytest
from scenes import building, graph_of, within
from scipy import signal, special

from explore_nav.maps.grid import UNKNOWN
from explore_nav.maps.values import FLOOR, UNSEEN, WALL
from explore_nav.planning import network
from explore_nav.planning.benefit import OPEN_CHANCE
from explore_nav.planning.patches import SIDE, cut_patches
from training.examples import collect, join


def test_it_computes_what_scipys_correlation_does():
    rng = np.random.default_rng(0)
    patches = rng.integers(3, size=(2, 2, 8, 8)).repeat(4, axis=2).repeat(4, axis=3)
    measures = rng.normal(size=(2, 3)).astype(np.float32)
    with np.load(network.WEIGHTS) as file:
        weights = {name: values.astype(float) for name, values in file.items()}
    for patch, measure, area, chance in zip(
        patches, measures, *network.predict(patches, measures), strict=True
    ):
        features = []
        for scale, picture in enumerate(patch):
            values = np.stack((picture == FLOOR, picture == WALL), axis=-1).astype(float)
            for layer in range(network.LAYERS):
                kernels = np.moveaxis(weights[f"kernel_{scale}_{layer}"], -1, 0)
                values = np.dstack([signal.correlate(values, kernel, "valid") for kernel in kernels])
                values = (values[::2, ::2] + weights[f"bias_{scale}_{layer}"]).clip(0)
            features.append(values.ravel())
        inner = (np.concatenate((*features, measure)) @ weights["inner"] + weights["inner_bias"]).clip(0)
        log_area, log_odds = inner @ weights["outer"] + weights["outer_bias"]
        assert area == pytest.approx(max(np.exp(log_area) - network.AREA_OFFSET_M2, 0), rel=1e-3, abs=1e-4)
        assert chance == pytest.approx(special.expit(log_odds), abs=1e-4)


@pytest.mark.parametrize(
    ("unseen", "place"),
    [((5, -1, 9, 9), (4.97, 4.0)), ((-1, 5, 9, 9), (4.0, 4.97)), ((-1, -1, 3, 9), (3.02, 4.0))],
)
def test_pictures_face_the_unseen_wherever_it_lies(unseen, place):
    grid = building(8, 8)
    grid.cells[within(grid, unseen)] = UNKNOWN
    canvas = graph_of(grid).canvas
    close, wide = cut_patches(canvas, canvas.cell_of(np.array([place])))[0]
    assert (close[: SIDE // 2 - 1] == FLOOR).all()
    assert (close[SIDE // 2 + 1 :] == UNSEEN).all()
    assert np.flatnonzero(wide[SIDE // 4] == WALL) == pytest.approx([2, 29], abs=1)  # 4 m to each side


def test_in_new_buildings_it_finds_the_openings_and_its_small_areas_add_up():
    examples = join([part for seed in range(10_000, 10_012) for part in collect(seed, seed % 4 == 0)])
    areas, chances = network.predict(examples.patches, examples.measures)
    is_open, called_open = examples.whole_m2 > network.OPEN_M2, chances > OPEN_CHANCE
    assert is_open.sum() > 300
    assert called_open[is_open].mean() > 0.98
    assert called_open[~is_open].mean() < 0.5
    pockets = ~called_open & ~is_open
    assert 0.6 < areas[pockets].sum() / examples.share_m2[pockets].sum() < 1.6
