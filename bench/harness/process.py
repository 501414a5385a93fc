"""Runs one contestant once, with its output discarded, and times it."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import time

from harness.contestant import Contestant
from harness.peers.worker import TIME_LIMIT_VARIABLE


class BenchmarkError(Exception):
    """A contestant failed or gave a wrong answer."""


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def require_status(contestant: Contestant, status: int, stderr: str) -> None:
    if status != contestant.status:
        raise BenchmarkError(f"{shlex.join(contestant.command)}\nexited with status {status}:\n{stderr}")


def time_once(contestant: Contestant, limit: float | None = None) -> float | None:
    """Seconds taken, or None if the run was cut off at `limit` seconds."""
    environment = {**os.environ, TIME_LIMIT_VARIABLE: str(limit or 0)}
    start = time.perf_counter()
    with subprocess.Popen(
        contestant.command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env=environment,
        start_new_session=True,  # So that a whole pipeline can be stopped.
    ) as process:
        try:
            _, stderr = process.communicate(timeout=None if contestant.self_timed else limit)
        except subprocess.TimeoutExpired:
            return None
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    seconds = time.perf_counter() - start
    if process.returncode == -signal.SIGALRM:
        return None
    require_status(contestant, process.returncode, stderr)
    return float(stderr.splitlines()[-1]) if contestant.self_timed else seconds
