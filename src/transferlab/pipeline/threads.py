"""Each job has one thread, so that its result does not depend on the number of cores."""

import os
import sys


def use_one_thread() -> None:
    """For the rest of this process, and for those that it starts."""
    # Numeric libraries read these as they load.
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
        os.environ[f"{library}_THREADS"] = "1"
    if "numpy" in sys.modules:
        from threadpoolctl import threadpool_limits

        threadpool_limits(1)
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
