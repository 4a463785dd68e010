import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest

from tests.robustness.making import NAMES, assert_same, model, one_person


def test_every_model_pickles_into_a_spawned_process(street):
    piece = one_person(street)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for name in NAMES:
            detector = model(name, piece)
            expected = detector.detect(piece, threshold=0)
            assert len(expected)
            for each in (model(name, piece), detector):  # before and after it has cached anything
                assert_same(pool.submit(each.detect, piece, threshold=0).result(), expected)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_stop_while_llvm_loads_a_kernel_ends_the_command_quietly(name):
    script = f"""
import signal
from llvmlite.binding.executionengine import ExecutionEngine
from passerby.cli import main
from passerby.sample import CLIP

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
find = ExecutionEngine._find_module_ptr  # LLVM's callback calls it
ExecutionEngine._find_module_ptr = lambda *given: signal.raise_signal(signal.{name}) or find(*given)
main(["detect", str(CLIP)])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 130 and "Traceback" not in done.stderr, done.stderr
