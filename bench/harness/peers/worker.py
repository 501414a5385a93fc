"""Runs one query of a Python peer in a process of its own: `python -m harness.peers.worker TOOL QUERY`.

The answer goes to stdout. The last line of stderr gives the seconds taken, without imports and connecting.
"""

import os
import signal
import sys
import time
from collections.abc import Callable

TIME_LIMIT_VARIABLE = "BIGSET_BENCH_TIME_LIMIT"


def command(tool: str, query: str) -> tuple[str, ...]:
    return (sys.executable, "-m", "harness.peers.worker", tool, query)


def _connect(tool: str) -> Callable[[str], object]:
    if tool == "duckdb":
        import duckdb

        connection = duckdb.connect(config={"preserve_insertion_order": False})
        connection.execute("SET enable_progress_bar = false")
        return lambda query: connection.execute(query)
    if tool == "chdb":
        from chdb.session import Session

        session = Session()
        session.query("SELECT 1")  # The engine starts on its first query.
        return lambda query: session.query(query)
    from harness.peers import polars_queries

    return polars_queries.run


def main() -> None:
    _, tool, query = sys.argv
    run = _connect(tool)
    signal.setitimer(signal.ITIMER_REAL, float(os.environ.get(TIME_LIMIT_VARIABLE, 0)))  # SIGALRM ends the process.
    start = time.perf_counter()
    run(query)
    print(time.perf_counter() - start, file=sys.stderr, flush=True)
    os._exit(0)  # Shutting the engine down would only make the benchmark longer.


if __name__ == "__main__":
    main()
