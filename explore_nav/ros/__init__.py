"""ROS 2 nodes. No other package here imports ROS."""
