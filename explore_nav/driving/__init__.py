"""From a path to velocities: the follower and the safety stage."""
