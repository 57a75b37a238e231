# TurtleBot4 Standard and Lite. The lidar's quarter turn comes from TF.
/**:
  ros__parameters:
    robot_radius: 0.175
    max_speed: 0.3  # the base allows 0.31 with its safety features on
    max_turn_rate: 1.5
    base_frame: base_link
