"""Ring's section 4.1: weigh each action by the benefit in the region that it leads toward."""

from collections.abc import Callable

import numpy as np

from explore_nav.allgoals.graph import NO_ACTION

Tradeoff = Callable[[np.ndarray, np.ndarray], np.ndarray]  # Ring's f(D, E), element by element


def benefit_over_distance(power: float) -> Tradeoff:
    """f = E / D^power. The higher the power, the more that near benefit counts."""
    return lambda distances, benefit: benefit / distances**power


RING_TRADEOFF = benefit_over_distance(4)


def region_weights(
    first_actions: np.ndarray, distances: np.ndarray, benefit: np.ndarray, f: Tradeoff = RING_TRADEOFF
) -> np.ndarray:
    """w[a]: the sum of f(D, E) over the states whose first action is a.

    The arrays cover the same states, any subset of them. The current state and those out of reach have
    NO_ACTION and count for nothing. The result runs up to the highest action present, so it may be empty.
    """
    first_actions, distances, benefit = np.asarray(first_actions), np.asarray(distances), np.asarray(benefit)
    if not first_actions.shape == distances.shape == benefit.shape:
        raise ValueError(
            "first actions, distances and benefit must have one shape,"
            f" not {first_actions.shape}, {distances.shape} and {benefit.shape}"
        )
    in_a_region = first_actions != NO_ACTION
    weights = f(distances[in_a_region], benefit[in_a_region])
    return np.bincount(first_actions[in_a_region].astype(np.intp), weights).astype(np.float64)
