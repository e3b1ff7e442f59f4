"""The environment that keeps BLAS to one thread, since minicrf's kernels bring their own threads.

BLAS reads it only as it starts. threadpoolctl can limit most libraries later, but not Apple's Accelerate,
which NumPy uses on macOS.
"""

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1"}
