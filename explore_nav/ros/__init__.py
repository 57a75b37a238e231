"""The nodes: convert, call the core, publish. Only this package imports ROS."""

import os

# Our matrices are small, and idle BLAS threads spin. This has to come before NumPy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
