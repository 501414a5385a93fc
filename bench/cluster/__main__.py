"""Times uniq and top on Hadoop and Spark beside each engine's own way, from submission to exit, and checks answers."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from cluster.contestants import Contestants, shuffle_bytes
from cluster.servers import Cluster, running_cluster
from harness.inputs import Input, InputStore
from harness.process import note

URLS, IPS = 30_800_000, 140_000_000  # 2 GB of each.
JOBS = {
    "uniq-urls": ("uniq", Input("cluster-urls", "url", URLS)),
    "uniq-ips": ("uniq", Input("cluster-ips", "ipv4", IPS, IPS // 2, "zipf")),
    "top-urls": ("top", Input("cluster-urls", "url", URLS)),
    "top-ips": ("top", Input("cluster-ips", "ipv4", IPS, IPS // 2, "zipf")),
}
PEERS = {"hadoop": "Java MapReduce", "spark": "DataFrame"}
# As many tasks at once as there are cores, as Spark has with its two executors.
SETTINGS = {"mapreduce.job.running.map.limit": "2", "mapreduce.job.running.reduce.limit": "2"}


def parse_arguments(build: Path) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench --cluster", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the 2 GB inputs")
    parser.add_argument("--job", action="append", choices=JOBS, help="only this one; may be repeated")
    parser.add_argument("--engine", action="append", choices=PEERS, help="only this one")
    parser.add_argument("--data", type=Path, default=build / "cluster-data", help="for the inputs and for HDFS")
    return parser.parse_args()


def answer_of(producer: list[str], command: str, digest: Path, environment: dict[str, str]) -> list[bytes]:
    """The ten best of the lines that `producer` prints; or for uniq, their number and a hash that ignores order."""
    with subprocess.Popen(producer, stdout=subprocess.PIPE, env=environment) as process:
        printed = subprocess.check_output([digest if command == "uniq" else "cat"], stdin=process.stdout)
    if process.returncode != 0:
        raise SystemExit(f"{producer} failed")
    if command == "uniq":
        return printed.split()[::2]
    return sorted(printed.splitlines(), key=lambda line: (-int(line.split()[0]), line))[:10]


def timed(arguments: list[str], engine: str, cluster: Cluster) -> tuple[float, int]:
    """Returns seconds and shuffle bytes."""
    start = time.monotonic()
    done = subprocess.run(arguments, env=cluster.environment, capture_output=True, text=True)
    seconds = time.monotonic() - start
    if done.returncode != 0:
        raise SystemExit(f"{arguments} failed:\n{done.stderr}")
    return seconds, shuffle_bytes(engine, done.stderr)


def race(name: str, source: Path, engines: list[str], contestants: Contestants, cluster: Cluster) -> None:
    command = JOBS[name][0]
    digest = contestants.bigset.parent / "bench" / "bigset-digest"
    expected = answer_of([str(contestants.bigset), command, str(source)], command, digest, cluster.environment)
    cluster.dfs("-put", source, "/input")
    for engine in engines:
        results = []
        for contestant in (contestants.ours, contestants.peer):
            arguments = contestant(engine, command, "/input", "/output")
            note(f"  {name} on {engine}: {Path(arguments[0]).name}")
            results.append(timed(arguments, engine, cluster))
            if answer_of(["hadoop", "fs", "-cat", "/output/part-*"], command, digest, cluster.environment) != expected:
                raise SystemExit(f"wrong answer from {arguments}")
            cluster.dfs("-rm", "-r", "/output")
        (ours, our_bytes), (peer, peer_bytes) = results
        print(
            f"| {name} | {source.stat().st_size / 1e6:.0f} MB | {engine} | {ours:.1f} s | {PEERS[engine]} {peer:.1f} s "
            f"| {peer / ours:.2f}× | {our_bytes / 1e6:.1f} MB | {peer_bytes / 1e6:.1f} MB |",
            flush=True,
        )
    cluster.dfs("-rm", "/input")


def main() -> None:
    bigset = Path(os.environ["BIGSET"])
    java_build = bigset.parent / "cluster"
    arguments = parse_arguments(bigset.parent)
    arguments.data.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.data)
    store = InputStore(Path(os.environ["BIGSET_GENERATE"]), arguments.scale)
    sources = {name: Path(store.file(JOBS[name][1])).absolute() for name in arguments.job or JOBS}
    with (
        tempfile.TemporaryDirectory(dir=Path.cwd()) as home,
        running_cluster(Path(home), java_build, SETTINGS) as cluster,
    ):
        os.chdir(home)
        contestants = Contestants(bigset, (java_build / "classpath").read_text())
        contestants.prepare()
        print("| Job | Input | Engine | bigset | Peer | Speed-up | bigset's shuffle | Peer's shuffle |")
        print("|---|---|---|---|---|---|---|---|")
        for name, source in sources.items():
            race(name, source, arguments.engine or list(PEERS), contestants, cluster)


main()
