"""Autonomous exploration for ROS 2 robots with a 2D lidar."""
