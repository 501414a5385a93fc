"""How each contestant runs a command, and where its engine says how much it shuffled."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
REDUCERS = 2
SPLIT_BYTES = 512 << 20
EVENTS = Path("events")


@dataclass(frozen=True)
class Contestants:
    """They work in the current directory."""

    bigset: Path
    class_path: str

    def prepare(self) -> None:
        EVENTS.mkdir()
        lint = ["-Xlint:all,-path,-classfile", "-Werror", "-proc:none"]
        subprocess.run(["javac", *lint, "-cp", self.class_path, "-d", "plain", HERE / "PlainJob.java"], check=True)
        subprocess.run(["jar", "-cfe", "plain.jar", "PlainJob", "-C", "plain", "."], check=True)

    def ours(self, engine: str, command: str, source: str, output: str) -> list[str]:
        options = ["--engine", engine, "--reducers", str(REDUCERS), *(_spark_options() if engine == "spark" else [])]
        return [str(self.bigset), command, *options, "-o", output, source]

    def peer(self, engine: str, command: str, source: str, output: str) -> list[str]:
        if engine == "spark":
            return ["spark-submit", *_spark_options(), str(HERE / "data_frame.py"), command, source, output]
        # bigset's own splits and reducers, so that both start as many JVMs.
        settings = [f"mapreduce.job.reduces={REDUCERS}", f"mapreduce.input.fileinputformat.split.minsize={SPLIT_BYTES}"]
        return ["hadoop", "jar", "plain.jar", *(f"-D{setting}" for setting in settings), command, source, output]


def _spark_options() -> list[str]:
    log = {"enabled": "true", "compress": "false", "rolling.enabled": "false", "dir": EVENTS.absolute().as_uri()}
    return [word for key, value in log.items() for word in ("--conf", f"spark.eventLog.{key}={value}")]


def shuffle_bytes(engine: str, told: str) -> int:
    """Of the job that has just run, and wrote `told` to standard error."""
    if engine == "hadoop":
        return int(re.findall(r"Reduce shuffle bytes=(\d+)", told)[-1])
    log = max(EVENTS.glob("app-*"), key=lambda path: path.stat().st_mtime)
    tasks = [
        event["Task Metrics"] for event in map(json.loads, log.read_text().splitlines()) if "Task Metrics" in event
    ]
    return sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in tasks)
