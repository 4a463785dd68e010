"""Calling the command line, in this process or in one of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

from passerby.cli import main


def run(*arguments):
    """The exit status."""
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    return stopped.value.code


def start(*arguments, **options):
    command = [sys.executable, "-m", "passerby", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def contents(folder, hidden=False):
    """The bytes of each file below a folder, by its path from there."""
    files = {path.relative_to(folder): path for path in Path(folder).rglob("*") if path.is_file()}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in files.items()
        if hidden or ".passerby" not in name.parts
    }
