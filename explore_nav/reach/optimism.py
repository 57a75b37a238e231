"""Three ways to plan with the most favourable probabilities that the counts still allow."""

import numpy as np

from explore_nav.reach.planner import TO_GOAL, Model, Tilt


def lower_each_outcome(
    model: Model, root: float = 1.0, linear: float = 1.0, *, pool_outside: bool = False
) -> np.ndarray:
    """Bernstein sets: each outcome gives root * sqrt(p (1 - p) / n) + linear / n to the goal.

    With `pool_outside`, as in DisCo, the outside as a whole gives the widths of all other states summed.
    """
    samples = np.maximum(model.samples, 1)
    seen = model.frequencies(TO_GOAL)
    noise = root * np.sqrt(seen * (1 - seen) / samples)
    widths = noise + linear / samples
    if pool_outside:
        outside = model.successors == model.outside
        pooled = (noise * ~outside).sum(axis=0) + (model.outside + 1) * linear / samples
        shares = seen / np.maximum((seen * outside).sum(axis=0), 1e-300)
        widths = np.where(outside, pooled * shares, widths)
    return _rest_to_goal(np.maximum(seen - widths, 0))


def drain_worst_outcomes(model: Model, width: float) -> Tilt:
    """UCRL2's ball of radius width / sqrt(n) in the L1 norm: half that mass moves from worst to goal."""
    seen = model.frequencies(TO_GOAL)
    moved = width / 2 / np.sqrt(np.maximum(model.samples, 1))
    pairs = np.arange(moved.size).reshape(moved.shape)

    def tilt(ahead: np.ndarray) -> np.ndarray:
        worst_first = np.argsort(-ahead, axis=0, kind="stable") * moved.size + pairs
        ordered = seen.take(worst_first)
        kept = np.empty_like(seen)
        kept.put(worst_first, np.minimum(np.maximum(ordered.cumsum(axis=0) - moved, 0), ordered))
        return _rest_to_goal(kept)

    return tilt


def lower_mean_value(model: Model, errors: float) -> Tilt:
    """Shift each pair so that the mean value ahead falls by that many standard errors.

    One extra count leads to the goal, so a pair with only one outcome so far is doubted too.
    """
    seen = model.frequencies(TO_GOAL, extra=1)
    scale = errors / np.sqrt(model.samples + 1)

    def tilt(ahead: np.ndarray) -> np.ndarray:
        deviations, variance = spread(seen, ahead)
        shifted = seen * np.maximum(1 - deviations * (scale / np.sqrt(variance + 1e-12)), 0)
        return shifted / shifted.sum(axis=0)

    return tilt


def spread(probabilities: np.ndarray, ahead: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each outcome's distance from its pair's mean value, and each pair's variance."""
    deviations = ahead - (probabilities * ahead).sum(axis=0)
    return deviations, (probabilities * deviations * deviations).sum(axis=0)


def _rest_to_goal(kept: np.ndarray) -> np.ndarray:
    kept[TO_GOAL] += np.maximum(1 - kept.sum(axis=0), 0)
    return kept
