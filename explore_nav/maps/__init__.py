"""Occupancy grids, poses, scans and map files."""
