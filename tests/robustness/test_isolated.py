"""Runs the `inner_*.py` tests, each in a process of its own with a cap on memory and CPU time.

Set PASSERBY_SEEDS to try more seeds than the few that keep this quick.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.robustness.making import SEEDS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on a process's data")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]) << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[2]),) * 2)
import pytest
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", "-W", "error::RuntimeWarning", *sys.argv[3:]]))
"""


def run(*files, megabytes, seconds, **environment):
    paths = [Path(__file__).with_name(name) for name in files]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, str(megabytes), str(seconds), *paths],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"} | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_with_bounds_checks_from_a_cold_start(tmp_path):
    """Numba's cache ignores NUMBA_BOUNDSCHECK, so a shared folder would hand back unchecked kernels."""
    run(
        "inner_threads.py",  # first, while nothing is compiled
        "inner_images.py",
        "inner_models.py",
        megabytes=2000,
        seconds=200 + 60 * len(SEEDS),
        NUMBA_BOUNDSCHECK="1",
        NUMBA_CACHE_DIR=str(tmp_path),
        NUMBA_OPT="1",  # compiles sooner
    )


def test_oversized_input_is_refused_within_the_caps():
    run("inner_oversized.py", megabytes=1000, seconds=40)
