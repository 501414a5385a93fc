"""DuckDB's queries."""

from harness.contestant import Command
from harness.peers import worker
from harness.task import Key, Task

COLUMN_TYPES = {0: "VARCHAR", 32: "UINTEGER", 64: "UBIGINT"}


def commands(task: Task) -> list[Command]:
    options = "FORMAT csv, HEADER false, DELIMITER '\t', QUOTE ''"
    return [worker.command("duckdb", f"COPY ({query}) TO '/dev/stdout' ({options})") for query in _queries(task)]


def _table(file: str, key: Key) -> str:
    """A subquery with the key as `k` and, for lines, the record as `line`."""
    if key.table == "csv":
        return f"(SELECT {key.column} AS k FROM read_csv('{file}', header=true, quote='\"', all_varchar=true))"
    if key.table == "jsonl":
        outer, inner = key.column.split(".")
        columns = f"{{'{outer}': 'STRUCT({inner} VARCHAR)'}}"
        return f"(SELECT {key.column} AS k FROM read_ndjson('{file}', columns={columns}))"
    expression = "line"
    if key.regex:
        expression = f"regexp_extract(line, '{key.regex}', 1)"
    elif key.field:
        expression = f"split_part(line, '{key.separator_byte}', {key.field})"
    columns = f"{{'line': '{COLUMN_TYPES[key.integer_bits]}'}}"
    options = f"columns={columns}, header=false, delim='\t', quote='', escape='', auto_detect=false"
    return f"(SELECT {expression} AS k, line FROM read_csv('{file}', {options}))"


def _queries(task: Task) -> list[str]:
    a, b = _table(task.files[0], task.key), _table(task.files[-1], task.key)
    counts = f"SELECT count(*) AS n, k FROM {a} GROUP BY k"
    joined = f"{a} a FULL JOIN {b} b ON a.k = b.k"
    match task.operation:
        case "uniq" | "last":
            return [f"SELECT DISTINCT k FROM {a}"]
        case "sort":
            return [f"SELECT DISTINCT k FROM {a} ORDER BY k"]
        case "count":
            return [counts]
        case "top":
            return [f"{counts} ORDER BY n DESC, k LIMIT 10"]
        case "common":
            return [f"SELECT k FROM {a} INTERSECT SELECT k FROM {b}"]
        case "minus":
            return [f"SELECT k FROM {a} EXCEPT SELECT k FROM {b}"]
        case "diff-keys":
            marked = "coalesce('< ' || a.k, '> ' || b.k)"
            return [f"SELECT DISTINCT {marked} FROM {joined} WHERE a.k IS NULL OR b.k IS NULL"]
        case "diff-records":
            lines = (
                "CASE WHEN b.k IS NULL THEN ['< ' || a.line] WHEN a.k IS NULL THEN ['> ' || b.line] "
                "ELSE ['- ' || a.line, '+ ' || b.line] END"
            )
            return [f"SELECT unnest({lines}) FROM {joined} WHERE a.line IS DISTINCT FROM b.line"]
        case "stats":
            both = f"SELECT k, 1 AS side FROM {a} UNION ALL SELECT k, 2 FROM {b}"
            return [f"SELECT sides, count(*) FROM (SELECT bit_or(side) AS sides FROM ({both}) GROUP BY k) GROUP BY 1"]
