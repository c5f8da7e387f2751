"""A real Dask scheduler and workers, on loopback alone. Run as a script, it is one worker."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

LOOPBACK = "127.0.0.1"


def stay_on_loopback():
    """Dask would otherwise learn its own address by asking for the route to a public one."""
    from distributed.comm import inproc

    inproc.global_manager._ip = LOOPBACK


@contextmanager
def dask_cluster(workers, folder):
    """Give a client, and the workers' processes, whose current folder is `folder`."""
    from distributed import Client, LocalCluster

    stay_on_loopback()
    ports = {"host": LOOPBACK, "scheduler_port": 0, "dashboard_address": f"{LOOPBACK}:0"}
    with ExitStack() as stack:
        cluster = stack.enter_context(LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **ports))
        command, processes = [sys.executable, Path(__file__), cluster.scheduler_address], []
        for _ in range(workers):
            processes.append(stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)))
            stack.callback(processes[-1].kill)
        client = stack.enter_context(Client(cluster.scheduler_address, set_as_default=False))
        client.wait_for_workers(workers, timeout=90)
        yield client, processes


if __name__ == "__main__":
    from distributed.cli.dask_worker import main

    stay_on_loopback()
    options = f"--host {LOOPBACK} --nthreads 1 --no-nanny --no-dashboard --dashboard-address {LOOPBACK}:0"
    main([sys.argv[1], *options.split()])
