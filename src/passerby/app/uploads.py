"""Receiving a file straight onto disk, under a name of our own."""

import re
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool

from passerby.errors import PasserbyError, UsageError

MAX_UPLOAD = 4 * 10**9
MAX_TEXT = 10**6
"""For a scene file."""


def shown_name(name: str) -> str:
    """The last part of what the browser sent, as one line."""
    own = "".join(filter(str.isprintable, re.split(r"[/\\]", name)[-1]))[-255:]
    return own if own.strip(". ") else "upload"


def new_path(folder: Path, name: str) -> Path:
    """It keeps only a plain extension, which tells some formats apart."""
    suffix = re.search(r"\.[A-Za-z0-9]{1,12}\Z", name)
    return folder / f"{secrets.token_hex(8)}{suffix[0] if suffix else ''}"


@contextmanager
def named(path: Path, name: str) -> Iterator[None]:
    """Errors call the file by the user's name for it."""
    try:
        yield
    except PasserbyError as error:
        raise UsageError(str(error).replace(str(path), name).replace(path.name, name)) from None


@asynccontextmanager
async def received(request: Request, path: Path, limit: int) -> AsyncIterator[None]:
    """The body is at `path` inside the block, and stays only if that ends well."""
    size = f"{limit / 1e9:g} GB" if limit >= 1e9 else f"{limit / 1e6:g} MB"
    too_large = HTTPException(413, f"The file is over the app's limit of {size}. The command line has none.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    try:
        with path.open("xb") as file:
            async for chunk in request.stream():
                if file.tell() + len(chunk) > limit:
                    raise too_large
                await run_in_threadpool(file.write, chunk)
        yield
    except BaseException:
        path.unlink(missing_ok=True)
        raise
