"""A real Dask scheduler and worker processes on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

from trees import eventually

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LoopbackCluster(ExitStack):
    """`with LoopbackCluster(folder) as cluster:` and pass `cluster.address` to a library.

    `variables` are for the scheduler and workers. `tls` is the certificate of `cluster.client`.
    """

    def __init__(self, folder, workers=2, path=(), variables=(), tls=None):
        super().__init__()
        self.folder = folder
        self.workers = []
        self._count = workers
        self._tls = tls and str(tls)
        self._env = os.environ | {
            **dict(variables),
            "PYTHONPATH": os.pathsep.join([*map(str, path), *filter(None, sys.path)]),
            "DASK_TEMPORARY_DIRECTORY": str(folder),
        }

    def __enter__(self):
        from distributed import Client, Security

        contact = self.folder / "scheduler.json"
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", contact)
            eventually(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
            self.address = json.loads(contact.read_text())["address"]
            security = self._tls and Security(tls_ca_file=self._tls, tls_client_cert=self._tls)
            client = Client(self.address, set_as_default=False, security=security)
            self.client = self.enter_context(client)
            self.add_workers(self._count)
            on_failure.pop_all()
        return self

    def add_workers(self, count, *flags):
        for _ in range(count):
            worker = self._start("worker", self.address, "--nthreads", "1", "--no-nanny", *flags)
            self.workers.append(worker)
        alive = sum(worker.poll() is None for worker in self.workers)
        eventually(lambda: len(self.client.nthreads()) == alive)

    def _start(self, role, *arguments):
        command = [sys.executable, "-m", "dask", role, *arguments, *LOCAL]
        log = self.enter_context((self.folder / f"{role}.log").open("ab"))
        process = subprocess.Popen(command, env=self._env, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process
