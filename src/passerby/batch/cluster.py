"""A pool of Dask workers, which read the inputs and write the results themselves."""

import logging
import secrets
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from time import monotonic

from distributed import Client, KilledWorker, Worker, WorkerPlugin, get_worker

from passerby.batch.jobs import Findings, Job, Work, do
from passerby.batch.workers import Pool
from passerby.detection.detector import Detector
from passerby.errors import PasserbyError

CONNECT_SECONDS = 10
CENSUS_SECONDS = 2.0

_log = logging.getLogger("passerby")


class _Model(WorkerPlugin):
    """Sent to the scheduler once, which hands it to each worker that there is or that comes later."""

    def __init__(self, detector: Detector, work: Work) -> None:
        self.detector, self.work, self.version, self.ended = detector, work, version("passerby"), False

    def setup(self, worker: Worker) -> None:
        self._installed = version("passerby")

    def teardown(self, worker: Worker) -> None:
        self.ended = True

    def run(self, jobs: Sequence[Job], address: str) -> list[Findings]:
        if self._installed != self.version:
            raise PasserbyError(f"The worker {address} has passerby {self._installed}, not {self.version}.")
        for job in jobs:
            # Otherwise every input would be listed as missing, or its result written where nobody looks.
            for folder in (job.temporary.parent, job.source.path.parent):
                if not folder.is_dir():
                    raise PasserbyError(
                        f"The worker {address} cannot see {folder}. Mount it at the same path."
                    )
        return do(self.detector, self.work, jobs, self._check)

    def _check(self) -> None:
        if self.ended:
            raise InterruptedError


def _run(plugin: str, jobs: Sequence[Job]) -> list[Findings]:
    worker = get_worker()
    model = worker.plugins[plugin]
    assert isinstance(model, _Model)
    return model.run(jobs, worker.address)


@contextmanager
def cluster_pool(detector: Detector, work: Work, address: str) -> Iterator[Pool]:
    name, census = f"passerby-{secrets.token_hex(4)}", [-CENSUS_SECONDS, -1]
    for logger in ("distributed", "distributed.client"):  # they log tracebacks of what we report
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        with _reporting(address):
            client = stack.enter_context(Client(address, timeout=CONNECT_SECONDS, set_as_default=False))
            client.register_plugin(_Model(detector, work), name)
        stack.callback(_unregister, client, name)
        executor: Executor = client.get_executor(pure=False)

        def threads() -> int:
            if monotonic() > census[0] + CENSUS_SECONDS:
                with _reporting(address):
                    count = sum(client.nthreads().values())
                if count == 0 != census[1]:
                    _log.info(f"{address} has no workers. Waiting for one.")
                census[:] = monotonic(), count
            return int(census[1])

        def submit(jobs: Sequence[Job]) -> Future[list[Findings]]:
            with _reporting(address):
                return executor.submit(_run, name, jobs)

        def outcome(jobs: Sequence[Job], future: Future[list[Findings]]) -> list[Findings]:
            try:
                return future.result()
            except KilledWorker:
                cause = "each worker that tried it died. Is it short of memory?"
                return [Findings(failure=f"{job.name}: {cause}") for job in jobs]
            except CancelledError:
                raise _lost(address, "it stopped answering") from None

        yield Pool(submit, threads, outcome)


def _unregister(client: Client, name: str) -> None:
    """It also ends the jobs in hand. A scheduler that is gone needs no telling."""
    if client.status == "running":
        with suppress(Exception):
            client.unregister_worker_plugin(name)


@contextmanager
def _reporting(address: str) -> Iterator[None]:
    try:
        yield
    except (
        Exception
    ) as error:  # Dask raises anything from a bare Exception up, and passes on the workers' own
        raise _lost(address, str(error) or repr(error)) from None


def _lost(address: str, cause: str) -> PasserbyError:
    return PasserbyError(
        f"The scheduler {address} cannot be used ({cause}). Check the address, and that it and its workers "
        "have passerby installed. The same command then goes on where this one stopped."
    )
