# TurtleBot3 Waffle and Waffle Pi, real or simulated.
/**:
  ros__parameters:
    robot_radius: 0.24  # from the axle to a rear corner
    max_speed: 0.24  # the base allows 0.26
    max_turn_rate: 1.5
    # The LDS-01 sends 0 and the LDS-02 NaN when nothing is in range. If the robot stops in open space
    # with "no valid readings ahead", set invalid_range_is_clear.
