"""Shortest paths worked out from a plain dict of edges, to check the all-goals code against."""

import math

import numpy as np
from scipy.sparse.csgraph import floyd_warshall

from explore_nav.allgoals import NO_ACTION


def true_distances(state_count, edges):
    """edges maps (state, action) to (successor, cost)."""
    cheapest = np.full((state_count, state_count), np.inf)
    for (state, _), (successor, cost) in edges.items():
        if state != successor:
            cheapest[state, successor] = min(cheapest[state, successor], cost)
    return floyd_warshall(cheapest)


def assert_answers(table, edges, truth, source, target):
    """D is right, and A starts a cheapest way. True of every pair, that makes following A cost exactly D."""
    assert math.isclose(table.distance(source, target), truth[source, target])
    action = table.first_action(source, target)
    if source == target or truth[source, target] == np.inf:
        assert action == NO_ACTION
    else:
        successor, cost = edges[source, action]
        assert abs(cost + truth[successor, target] - truth[source, target]) < 1e-9
