"""The nodes: convert, call the core, publish. Only this package imports ROS."""

import os

# Our matrices are small, and idle BLAS threads spin. This has to come before NumPy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# With huge pages, one cell written in a sparse layer of the canvas takes 2 MB.
os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
