<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>explore_nav</name>
  <version>0.1.0</version>
  <description>Autonomous exploration for lidar robots: maps an unknown building and drives home.</description>
  <maintainer email="maintainers@users.noreply.explorenav.example">Explorenav maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>action_msgs</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <!-- A robot needs no simulator or viewer, and may have another SLAM package. To have rosdep
       install these too, set EXPLORE_NAV_DESKTOP=1.
       nav2_msgs is left out: only the Nav2 output uses it, and it comes with Nav2. -->
  <exec_depend condition="$EXPLORE_NAV_DESKTOP == 1">ros_gz_bridge</exec_depend>
  <exec_depend condition="$EXPLORE_NAV_DESKTOP == 1">ros_gz_sim</exec_depend>
  <exec_depend condition="$EXPLORE_NAV_DESKTOP == 1">rviz2</exec_depend>
  <exec_depend condition="$EXPLORE_NAV_DESKTOP == 1">slam_toolbox</exec_depend>
  <exec_depend condition="$EXPLORE_NAV_DESKTOP == 1">tf2_ros</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
