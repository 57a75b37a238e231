"""Orders of visits against trying them all."""

import itertools

import numpy as np
import pytest

from explore_nav.planning.baselines import cheapest_open_routes
from explore_nav.planning.ordering import best_route


def length(costs, stops):
    return sum(costs[leg] for leg in itertools.pairwise(stops))


def price(costs, prizes, visits):
    skipped = set(range(1, len(costs) - 1)) - set(visits)
    return length(costs, [0, *visits, len(costs) - 1]) + sum(prizes[stop] for stop in skipped)


def random_problem(rng, stops):
    places = rng.uniform(0, 10, (stops + 2, 2))
    prizes = np.where(rng.random(stops) < 0.3, np.inf, rng.uniform(0, 6, stops))
    return np.linalg.norm(places[:, None] - places, axis=2), np.pad(prizes, 1)


def test_routes_are_nearly_always_the_best():
    rng, ratios = np.random.default_rng(0), []
    for stops in list(range(7)) * 20:
        costs, prizes = random_problem(rng, stops)
        guess = (rng.permutation(stops)[: rng.integers(stops + 1)] + 1).tolist()
        route = best_route(costs, prizes, guess)
        assert len(set(route)) == len(route)
        every_route = (itertools.permutations(range(1, stops + 1), size) for size in range(stops + 1))
        best = min(price(costs, prizes, visits) for visits in itertools.chain(*every_route))
        ratios.append(price(costs, prizes, route) / best)
    # It is a local search, so it may miss the best.
    assert np.mean(np.array(ratios) < 1 + 1e-6) > 0.9
    assert np.mean(ratios) < 1.01


def test_a_route_through_many_stops_is_no_longer_than_the_guess_it_started_from():
    rng = np.random.default_rng(0)
    costs, _ = random_problem(rng, 40)
    prizes = np.pad(np.full(40, np.inf), 1)
    route = best_route(costs, prizes, [])
    assert sorted(route) == list(range(1, 41))
    assert price(costs, prizes, best_route(costs, prizes, route)) <= price(costs, prizes, route)


def test_a_stop_that_must_be_visited_is_kept_even_when_all_costs_are_zero():
    assert best_route(np.zeros((3, 3)), np.array([0, np.inf, 0]), []) == [1]


@pytest.mark.parametrize(("count", "horizon"), [(1, 3), (4, 1), (5, 3), (6, 6), (6, 10)])
def test_cheapest_open_routes_are_exact(count, horizon):
    costs = np.random.default_rng(count).uniform(-1, 5, (count, count))
    routes = list(itertools.permutations(range(count), min(count, horizon)))
    exact = [min(length(costs, route) for route in routes if route[0] == first) for first in range(count)]
    assert np.allclose(cheapest_open_routes(costs, horizon), exact, atol=1e-4)
