"""A small convolutional network that tells from the map round a frontier what lies behind it.

`training/` in the repository fits the weights, on generated buildings alone.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy.special import expit

WEIGHTS = Path(__file__).with_suffix(".npz")
LAYERS = 3  # of convolutions for each picture, each with a stride of 2
AREA_OFFSET_M2 = 0.02  # added to every area in fitting, so that none has an infinite logarithm
OPEN_M2 = 2.5  # this much unbroken hidden floor makes a frontier an opening
CHANNELS = np.array(((0, 0), (1, 0), (0, 1)), np.float32)  # for UNSEEN, FLOOR and WALL


def predict(patches: np.ndarray, measures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each piece, its expected share of hidden floor in m², and the chance that it is an opening."""
    weights, features = _weights(), []
    for scale in range(patches.shape[1]):
        values = CHANNELS.take(patches[:, scale], axis=0)
        for layer in range(LAYERS):
            values = _convolve(values, weights[f"kernel_{scale}_{layer}"], weights[f"bias_{scale}_{layer}"])
        features.append(values.reshape(len(values), -1))
    inner = np.maximum(np.hstack((*features, measures)) @ weights["inner"] + weights["inner_bias"], 0)
    log_area, log_odds = (inner @ weights["outer"] + weights["outer_bias"]).T
    return np.maximum(np.exp(log_area) - AREA_OFFSET_M2, 0), expit(log_odds)


def _convolve(values: np.ndarray, kernel: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """`values` is (picture, row, column, channel) and `kernel` (row, column, channel, new channel)."""
    (count, side, _, channels), size = values.shape, len(kernel)
    side = (side - size) // 2 + 1
    picture, row, column, channel = values.strides
    windows = as_strided(
        values, (count, side, side, size, size * channels), (picture, 2 * row, 2 * column, row, channel)
    )
    result = windows.reshape(count * side * side, -1) @ kernel.reshape(-1, len(bias))
    result += bias
    return np.maximum(result, 0, out=result).reshape(count, side, side, -1)


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as file:
        return {name: np.ascontiguousarray(values, np.float32) for name, values in file.items()}
