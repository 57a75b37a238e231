"""A prize-collecting route from stop 0 to the last stop, by local search on a symmetric cost matrix."""

import numpy as np

LEAST_GAIN = 1e-6
MOST_MOVES = 60
LONGEST_MOVED_RUN = 3


def best_route(costs: np.ndarray, prizes: np.ndarray, first_guess: list[int]) -> list[int]:
    """The stops to visit between the two ends, in order. Leaving one out costs its prize, which may be inf.

    The search starts from `first_guess`, so that a good route survives small changes.
    """
    end = len(costs) - 1
    route = [0, *first_guess, end]
    for stop in sorted(set(range(1, end)) - set(first_guess), key=lambda stop: -prizes[stop]):
        stops = np.array(route)
        detours = costs[stop, stops[:-1]] + costs[stop, stops[1:]] - costs[stops[:-1], stops[1:]]
        route.insert(int(detours.argmin()) + 1, stop)
    stops = np.array(route)
    finite_prizes = np.minimum(prizes, costs.sum() + 1)
    for _ in range(MOST_MOVES):
        ordered = costs[stops[:, None], stops]
        gain, order = max(_reverse(ordered), _relocate(ordered), key=lambda move: move[0])
        if gain < LEAST_GAIN:
            order = _worthwhile(ordered, finite_prizes[stops])
            if len(order) == len(stops):
                break
        stops = stops[order]
    return stops[1:-1].tolist()


def _reverse(costs: np.ndarray) -> tuple[float, np.ndarray]:
    """2-opt: the best stretch to drive the other way round."""
    legs = costs.diagonal(1)
    gains = np.triu(legs[:, None] + legs - costs[:-1, :-1] - costs[1:, 1:], 2)
    before, last = divmod(int(gains.argmax()), len(legs))
    order = np.arange(len(costs))
    order[before + 1 : last + 1] = order[last:before:-1].copy()
    return gains[before, last], order


def _relocate(costs: np.ndarray) -> tuple[float, np.ndarray]:
    """Or-opt: the best short run of stops to move elsewhere, either way round."""
    count, legs = len(costs), costs.diagonal(1)
    best_gain, best_order = 0.0, list(range(count))
    for size in range(1, min(LONGEST_MOVED_RUN, count - 3) + 1):
        firsts, lasts = slice(1, count - size), slice(size, count - 1)
        saved = legs[: count - size - 1] + legs[size:] - costs.diagonal(size + 1)
        onwards = costs[firsts, :-1] + costs[lasts, 1:]
        backwards = costs[lasts, :-1] + costs[firsts, 1:]
        gains = saved[:, None] + legs - np.minimum(onwards, backwards)
        offsets = np.arange(count - 1) - np.arange(count - size - 1)[:, None]
        gains[(offsets >= 0) & (offsets <= size)] = 0  # the legs that touch the run itself
        before, leg = divmod(int(gains.argmax()), count - 1)
        if gains[before, leg] > best_gain:
            run = list(range(before + 1, before + 1 + size))
            rest = [index for index in range(count) if index not in run]
            at = rest.index(leg) + 1
            run = run if onwards[before, leg] <= backwards[before, leg] else run[::-1]
            best_gain, best_order = gains[before, leg], rest[:at] + run + rest[at:]
    return best_gain, np.array(best_order)


def _worthwhile(costs: np.ndarray, prizes: np.ndarray) -> np.ndarray:
    """The best stops to keep in this order: a shortest path on which skipped prizes are paid."""
    collected = np.cumsum(prizes)
    steps = costs + (collected - prizes)[:, None] - collected  # [to, from]
    totals, previous = np.zeros(len(costs)), [0] * len(costs)
    for stop in range(1, len(costs)):
        options = totals[:stop] + steps[stop, :stop]
        previous[stop] = int(options.argmin())
        totals[stop] = options[previous[stop]]
    kept = [len(costs) - 1]
    while kept[-1]:
        kept.append(previous[kept[-1]])
    return np.array(kept[::-1])
