# For slam_toolbox's async_slam_toolbox_node, tuned for exploring. The wildcard fits any namespace.
/**:
  ros__parameters:
    mode: mapping
    map_frame: map
    odom_frame: odom
    base_frame: base_footprint
    # Its defaults are /scan and /map, which ignore the namespace.
    scan_topic: scan
    map_name: map
    enable_interactive_mode: false

    resolution: 0.05
    # Longer readings only clear space. A lidar with a shorter range lowers this by itself.
    max_laser_range: 8.0
    # Every map is redrawn from all scans, so a shorter period costs much in a large building.
    map_update_interval: 2.0
    transform_publish_period: 0.05
    transform_timeout: 0.2
    tf_buffer_duration: 30.0

    # A cell stays unknown until three rays have crossed it, and only motion adds scans. Taking one twice
    # as often as usual lets a short look into a room settle it. Turning keeps its usual step: scans from
    # one spot would fill the chains that loop closure trusts.
    minimum_travel_distance: 0.25
    minimum_travel_heading: 0.5
    minimum_time_interval: 0.3

    # The buffer is counted in scans, so it is doubled to span the usual distance.
    use_scan_matching: true
    use_scan_barycenter: true
    scan_buffer_size: 20
    scan_buffer_maximum_scan_distance: 10.0
    link_match_minimum_response_fine: 0.1
    link_scan_maximum_distance: 1.5
    correlation_search_space_dimension: 0.5
    correlation_search_space_resolution: 0.01
    # With the usual 0.1, matching itself added 0.15 m of drift in 50 m.
    correlation_search_space_smear_deviation: 0.03
    distance_variance_penalty: 0.5
    angle_variance_penalty: 1.0
    minimum_distance_penalty: 0.5
    minimum_angle_penalty: 0.9
    coarse_search_angle_offset: 0.349
    coarse_angle_resolution: 0.0349
    fine_search_angle_offset: 0.00349
    use_response_expansion: true

    do_loop_closing: true
    # Not doubled: the robot may leave the room that it starts in after few scans, and comes back to it.
    loop_match_minimum_chain_size: 10
    loop_search_maximum_distance: 3.0
    loop_match_maximum_variance_coarse: 3.0
    loop_match_minimum_response_coarse: 0.35
    # Rooms look alike: with the usual 0.45 and 8 m, a corridor was matched to a room 2.5 m away.
    # The price is that a loop with more than 1.5 m of drift stays open.
    loop_match_minimum_response_fine: 0.55
    loop_search_space_dimension: 3.0
    loop_search_space_resolution: 0.05
    loop_search_space_smear_deviation: 0.03

    solver_plugin: solver_plugins::CeresSolver
    ceres_linear_solver: SPARSE_NORMAL_CHOLESKY
    ceres_preconditioner: SCHUR_JACOBI
    ceres_trust_strategy: LEVENBERG_MARQUARDT
    ceres_dogleg_type: TRADITIONAL_DOGLEG
    ceres_loss_function: None
