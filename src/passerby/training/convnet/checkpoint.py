"""The state of a training run on disk, so that it can go on after any kind of stop."""

import logging
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors
import safetensors.numpy

from passerby.atomic_write import atomic_write
from passerby.errors import UsageError


def write_checkpoint(path: Path, identity: str, state: Any) -> None:
    """`state` is a tree of arrays, and `identity` says what run it is of."""
    arrays = {str(number): np.array(leaf, order="C") for number, leaf in enumerate(jax.tree.leaves(state))}
    with atomic_write(path) as temporary:
        temporary.write_bytes(safetensors.numpy.save(arrays, {"training": identity}))


def read_checkpoint(path: Path, identity: str, fresh: Any) -> Any:
    """The state that was saved, or `fresh` if there is none. Another run's is never overwritten."""
    if not path.exists():
        return fresh
    leaves, tree = jax.tree.flatten(fresh)
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            if (file.metadata() or {}).get("training") == identity:
                saved = [file.get_tensor(str(number)) for number in range(len(leaves))]
                logging.getLogger("passerby").info(f"Going on from {path}.")
                return jax.tree.unflatten(tree, saved)
        cause = "is of a run with other data, another recipe or another seed"
    except (safetensors.SafetensorError, OSError):
        cause = "is damaged, or not a checkpoint"
    raise UsageError(f"{path}: {cause}. Delete it to start afresh, or write the model elsewhere.")
