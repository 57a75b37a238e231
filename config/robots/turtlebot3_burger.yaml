# TurtleBot3 Burger, real or simulated.
/**:
  ros__parameters:
    robot_radius: 0.13  # the wheels are ahead of the middle, so the rear swings wider than the body's half
    max_speed: 0.2  # the base allows 0.22
    max_turn_rate: 1.5
    # The LDS-01 sends 0 and the LDS-02 NaN when nothing is in range. If the robot stops in open space
    # with "no valid readings ahead", set invalid_range_is_clear.
