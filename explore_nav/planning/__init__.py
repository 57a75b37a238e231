"""From a map to a path: states, benefit, strategies and the mission."""
