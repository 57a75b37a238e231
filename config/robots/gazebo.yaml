# The robot of gazebo.launch.py, which config/gazebo/robot.sdf describes.
/**:
  ros__parameters:
    robot_radius: 0.175
    max_speed: 0.5
    base_frame: base_footprint
