"""A folder for what must not outlive the process, such as what describes people."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_JANITOR = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def private_folder() -> Iterator[Path]:
    """It goes even if this process is killed: a second one waits for the pipe between them to close."""
    with (
        TemporaryDirectory(prefix="passerby-", ignore_cleanup_errors=True) as folder,
        subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _JANITOR, folder],
            stdin=subprocess.PIPE,
            start_new_session=True,
        ),
    ):
        yield Path(folder)
