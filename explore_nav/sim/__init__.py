"""The built-in simulator, its worlds, the benchmark and pictures."""
