"""The cost D and the first action A from any state to any other (Ring 1996), for abstract states."""

from explore_nav.allgoals.graph import NO_ACTION
from explore_nav.allgoals.regions import region_weights
from explore_nav.allgoals.table import AllGoals

__all__ = ["NO_ACTION", "AllGoals", "region_weights"]
