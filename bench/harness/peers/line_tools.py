"""The commands of GNU sort, uniq and comm, of zet, and of huniq. None means that the tool cannot do the task."""

import shlex

from harness.contestant import Command, shell
from harness.task import Key, Task

SORT = "sort -S 40%"
TAB_AFTER_COUNT = r"sed -E 's/^ *([0-9]+) /\1\t/'"


def _keys(file: str, key: Key) -> str:
    if not key.field:
        return f"{SORT} {file}"
    return f"cut -d {shlex.quote(key.separator_byte)} -f {key.field} {file} | {SORT}"


def gnu_sort(task: Task) -> Command | None:
    if task.key.regex:
        return None
    a, b = _keys(task.files[0], task.key), _keys(task.files[-1], task.key)
    operands = f"<({a} -u) <({b} -u); wait"  # The memory of a process counts only if it is waited for.
    scripts = {
        "uniq": f"{a} -u",
        "last": f"{a} -u",
        "sort": f"{a} -u",
        "count": f"{a} | uniq -c | {TAB_AFTER_COUNT}",
        "top": f"{a} | uniq -c | {SORT} -s -k1,1nr | head | {TAB_AFTER_COUNT}",
        "common": f"comm -12 {operands}",
        "minus": f"comm -23 {operands}",
        "diff-keys": rf"(comm -3 {operands}) | sed 's/^\t/> /; t; s/^/< /'",
    }
    return shell(scripts[task.operation]) if task.operation in scripts else None


def zet(task: Task) -> Command | None:
    if task.key.flags:
        return None
    if task.operation == "top":
        return shell(f"zet union --count-lines {task.files[0]} | {SORT} -k1,1nr -k2 | head | {TAB_AFTER_COUNT}")
    subcommands = {"uniq": "union", "last": "union", "common": "intersect", "minus": "diff"}
    return ("zet", subcommands[task.operation], *task.files) if task.operation in subcommands else None


def huniq(task: Task) -> Command | None:
    return shell(f"exec huniq < {task.files[0]}") if task.operation in ("uniq", "last") and not task.key.flags else None
