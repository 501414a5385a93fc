"""ClickHouse's queries. GROUP BY stands in for DISTINCT, because it uses every core."""

from harness.contestant import Command
from harness.peers import worker
from harness.task import Key, Task


def commands(task: Task) -> list[Command]:
    output = "INTO OUTFILE '/dev/stdout' APPEND FORMAT TSVRaw"
    return [worker.command("chdb", f"{query} {output}") for query in _queries(task)]


def _table(file: str, key: Key) -> str:
    """A subquery with the key as `k` and, for lines, the record as `line`."""
    if key.table == "csv":
        return f"(SELECT {key.column} AS k FROM file('{file}', CSVWithNames, '{key.column} String'))"
    if key.table == "jsonl":
        outer, inner = key.column.split(".")
        return f"(SELECT {key.column} AS k FROM file('{file}', JSONEachRow, '{outer} Tuple({inner} String)'))"
    if key.integer_bits:
        return f"(SELECT k FROM file('{file}', TSV, 'k UInt{key.integer_bits}'))"
    expression = "line"
    if key.regex:
        expression = f"extract(line, '{key.regex}')"
    elif key.field == 1:
        expression = f"substringIndex(line, '{key.separator_byte}', 1)"
    elif key.field:
        expression = f"splitByChar('{key.separator_byte}', line, {key.field})[{key.field}]"
    return f"(SELECT {expression} AS k, line FROM file('{file}', LineAsString, 'line String'))"


def _queries(task: Task) -> list[str]:
    a, b = _table(task.files[0], task.key), _table(task.files[-1], task.key)
    counts = f"SELECT count() AS n, k FROM {a} GROUP BY k"
    both = f"SELECT k, 1 AS side FROM {a} UNION ALL SELECT k, 2 AS side FROM {b}"
    sides = f"(SELECT k, groupBitOr(side) AS sides FROM ({both}) GROUP BY k)"
    # The side that a join lacks reads as '', which no generated key is.
    joined = f"{a} a FULL JOIN {b} b ON a.k = b.k"
    match task.operation:
        case "uniq" | "last":
            return [f"SELECT k FROM {a} GROUP BY k"]
        case "sort":
            return [f"SELECT k FROM {a} GROUP BY k ORDER BY k"]
        case "count":
            return [counts]
        case "top":
            return [f"{counts} ORDER BY n DESC, k LIMIT 10"]
        case "common":
            return [
                f"SELECT k FROM {sides} WHERE sides = 3",
                f"SELECT a.k FROM {a} a LEFT SEMI JOIN {b} b ON a.k = b.k GROUP BY a.k",
            ]
        case "minus":
            return [
                f"SELECT k FROM {sides} WHERE sides = 1",
                f"SELECT a.k FROM {a} a LEFT ANTI JOIN {b} b ON a.k = b.k GROUP BY a.k",
            ]
        case "diff-keys":
            return [
                f"SELECT if(sides = 1, '< ', '> ') || k FROM {sides} WHERE sides != 3",
                f"SELECT if(b.k = '', '< ' || a.k, '> ' || b.k) AS d FROM {joined} WHERE a.k != b.k GROUP BY d",
            ]
        case "diff-records":
            lines = "multiIf(b.k = '', ['< ' || a.line], a.k = '', ['> ' || b.line], ['- ' || a.line, '+ ' || b.line])"
            return [f"SELECT arrayJoin({lines}) FROM {joined} WHERE a.line != b.line"]
        case "stats":
            return [f"SELECT sides, count() FROM {sides} GROUP BY sides"]
