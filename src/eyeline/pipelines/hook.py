"""Run a user's program for each event. Values go in as data, and no shell ever sees them."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import BoundedSemaphore

from eyeline.errors import EyelineError, InputError
from eyeline.looks import Event

TIMEOUT_S = 30
MAX_WAITING = 1000


@contextmanager
def hook(command: str, on_problem: Callable[[InputError], object]) -> Iterator[Callable[[Event], None]]:
    """Give a function that queues an event for the command, which runs for one event at a time."""
    try:
        words = (
            [word.strip('"') for word in shlex.split(command, posix=False)] if os.name == "nt" else shlex.split(command)
        )
    except ValueError as error:
        raise EyelineError(f"cannot read the command {command!r}: {error}") from error
    program = shutil.which(words[0]) if words else None
    if not program:
        raise EyelineError(f"the command {command!r} names no program that can be run")
    room = BoundedSemaphore(MAX_WAITING)

    def run(event: Event) -> None:
        values = event.values()
        variables = {f"EYELINE_{key.upper()}": "" if value is None else str(value) for key, value in values.items()}
        try:
            # Its output joins standard error, which leaves standard output to the events.
            subprocess.run(
                [program, *words[1:]],
                input=json.dumps(values).encode() + b"\n",
                env=os.environ | variables,
                stdout=2,
                timeout=TIMEOUT_S,
                check=True,
            )
        except subprocess.CalledProcessError as error:
            on_problem(InputError(words[0], f"failed with exit status {error.returncode}"))
        except subprocess.TimeoutExpired:
            on_problem(InputError(words[0], f"was ended after {TIMEOUT_S} s"))
        except OSError as error:
            on_problem(InputError(words[0], f"could not be run: {error.strerror}"))
        finally:
            room.release()

    def queue(event: Event) -> None:
        room.acquire()
        pool.submit(run, event)

    with ThreadPoolExecutor(1, "eyeline-hook") as pool:
        yield queue
