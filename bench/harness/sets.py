"""Measures saved sets and --seen with Redis, checks every answer, and prints a Markdown table."""

import argparse
import contextlib
import os
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness.inputs import ALL_32_BITS, Input, InputStore
from harness.process import BenchmarkError, note
from harness.report import hardware

M = 1_000_000
SHAPES = {"URLs": Input("set-urls", "url", 10 * M), "IDs": Input("set-ids", "id32", 10 * M, ALL_32_BITS)}
RUNS = 3


def run(command: str) -> str:
    return subprocess.check_output(["bash", "-o", "pipefail", "-c", command], text=True).strip()


def seconds(command: str, before: str = "true", runs: int = RUNS) -> float:
    note(f"  {command}")
    times = []
    for _ in range(runs):
        run(before)
        start = time.perf_counter()
        run(f"{command} >/dev/null")
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def require_same(command: str, reference: str) -> None:
    if run(f"{command} | cksum") != run(f"{reference} | cksum"):
        raise BenchmarkError(f"{command} differs from {reference}")


def row(case: str, own: float, other: float, other_name: str) -> None:
    print(f"| {case} | {own:.3f} s | {other:.2f} s, {other_name} | {other / own:.1f} |", flush=True)


def measure_saving(store: InputStore) -> None:
    for name, source in SHAPES.items():
        file = store.file(source)
        own = seconds(f"bigset save -m 256M -o set.bset {file}")
        other = seconds(f"sort -u -S 50% {file}")
        require_same("bigset list set.bset", f"sort -u -S 50% {file}")
        share = Path("set.bset").stat().st_size / int(run("bigset list set.bset | wc -c"))
        row(
            f"`save`, {source.scaled(store.scale).count:,} {name}, to {share:.1%} of their text",
            own,
            other,
            "`sort -u`",
        )


def measure_looking_up(store: InputStore) -> None:
    keys = max(round(100 * M * store.scale), 1000)
    generate = f"{store.generator} id32 --draw sequence"
    run(f"{generate} --count {keys} | bigset save -o large.bset")
    run(f"{generate} --count 1000 --first {keys - 500} >batch.txt")
    require_same("bigset common batch.txt large.bset", "head -500 batch.txt")
    own = seconds("bigset common batch.txt large.bset")
    row(f"1,000 lines against a set of {keys:,} IDs", own, seconds("bigset list large.bset"), "`list`")


@contextlib.contextmanager
def redis_server() -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            if not any(b"Ready to accept" in line for line in server.stdout or []):
                raise BenchmarkError("redis-server did not start")
            yield port
        finally:
            server.kill()


def measure_redis(store: InputStore) -> None:
    with redis_server() as port:
        empty = f"redis-cli -p {port} flushall"
        count = round(M * store.scale)
        # The least that a round trip can cost: one command on one bit, from a client in C that reads no file.
        round_trips = seconds(f"redis-benchmark -p {port} -c 1 -n {count} setbit ids 1 1", empty, 1)
        sources = {name: replace(source, count=M, range=ALL_32_BITS) for name, source in SHAPES.items()}
        sources["dense IDs"] = Input("set-dense-ids", "number", M, draw="shuffled")
        for name, source in sources.items():
            file = store.file(source)
            command = f"bigset uniq --seen redis://127.0.0.1:{port} {file}"
            own = seconds(command, empty)
            require_same(command, "true")
            run(empty)
            require_same(command, f"gawk '!seen[$0]++' {file}")
            row(f"`--seen` in Redis, {count:,} new {name}", own, round_trips, "a round trip each")


def main() -> None:
    build = Path(__file__).resolve().parents[2] / "build"
    parser = argparse.ArgumentParser(prog="./dev bench --sets", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies input sizes")
    parser.add_argument("--data", type=Path, default=build / "bench-data", help="keeps the inputs")
    arguments = parser.parse_args()
    arguments.data.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.data)
    os.environ.update(LC_ALL="C", PATH=f"{build}:{os.environ['PATH']}")
    store = InputStore(build / "bench/bigset-generate", arguments.scale)
    print("| Case | bigset | Against | Ratio |\n|---|---:|---:|---:|")
    for measure in (measure_saving, measure_looking_up, measure_redis):
        measure(store)
    print(f"\nMedians of {RUNS}, but one run of round trips. Hardware: {hardware()}.")


if __name__ == "__main__":
    main()
