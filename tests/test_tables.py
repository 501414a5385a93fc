"""CSV and TSV as people save them: headers, separators, lists beside tables, and columns matched by name."""

import collections
import csv
import io
import json
import random

import pytest


def counted(bigset, *args, **options) -> dict[str, int]:
    rows = [json.loads(line) for line in bigset("count", "--json", *args, **options).splitlines()]
    return {row["key"]: row["count"] for row in rows}


def as_csv(rows, **dialect) -> str:
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def joined(parts) -> str:
    return "\t".join(part.replace("\\", "\\\\").replace("\t", "\\t") for part in parts)


def random_rows(seed: int, width: int) -> list[list[str]]:
    draw = random.Random(seed)
    alphabets = ["ab", "ab", "abcdefgh" * 4 + ',;" \n\t\\é']
    return [
        ["".join(draw.choices(draw.choice(alphabets), k=draw.choice([0, 1, 2, 2, 40]))) for _ in range(width)]
        for _ in range(1500)
    ]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("width", [3, 70])
def test_cells_are_those_that_python_wrote(bigset, separator, quoting, width):
    rows = random_rows(width, width)
    bigset.write("a.csv", as_csv([[f"c{n}" for n in range(width)], *rows], delimiter=separator, quoting=quoting))
    assert counted(bigset, "a.csv") == collections.Counter(joined(row) for row in rows if any(row))
    assert counted(bigset, "-k", "c1", "a.csv") == collections.Counter(row[1] for row in rows if row[1])
    ends = [(row[-1], row[0]) for row in rows]
    assert counted(bigset, "-k", "-1,c0", "a.csv") == collections.Counter(joined(end) for end in ends if any(end))


def test_the_same_table_in_another_form_is_equal(bigset):
    rows = [["id", "x", "y"], *random_rows(5, 3)]
    bigset.write("a.csv", as_csv(rows))
    bigset.write("b.csv", as_csv(rows, quoting=csv.QUOTE_ALL, delimiter=";"))
    bigset.write("c.csv", as_csv([row[::-1] for row in rows], delimiter="|"))
    for other in ("b.csv", "c.csv"):
        for key in ([], ["-k", "id"], ["-k", "x"], ["-k", "y"], ["-k", "y,id"]):
            assert bigset("diff", *key, "a.csv", other) == b""
    bigset.write("header.csv", "id,x,y\n")
    merged = bigset("uniq", "header.csv", "c.csv").decode()
    assert list(map(tuple, csv.reader(io.StringIO(merged)))) == list(dict.fromkeys(tuple(r) for r in rows if any(r)))


@pytest.mark.parametrize(
    "text",
    [
        "id,city\n7,Ulm\n8,Rom\n7,Ulm",
        "\ufeffOrders;\r\n;\r\nID ; City \r\n7; Ulm\r\n;\r\n8; Rom\r\n7; Ulm\r\n",
        'City\nExported, today\n\nid|city|note\n7|Ulm\n8|Rom|5" disk\n7|Ulm|||\n',
        'sep=:\nid:city\n7:"Ulm"\n8:Rom\n7:Ulm\n',
        'id, city\n"7, 1", "Ulm"\n8, Rom\n  \n7,Ulm\n',
        'id,city\r"7\n",Ulm\r8,Rom\r7,Ulm\r',
        'id,city\n7,Ulm\n"id",city\n8,Rom\n\ufeffid,city\n7,Ulm\n',
        "city\nUlm\nRom\n\nUlm\n",
        "CITY,city\nx,Ulm\nx,Rom\nx,Ulm\n",
    ],
)
def test_forms_of_one_table(bigset, text):
    assert counted(bigset, "-k", "city", bigset.write("a.CSV", text)) == {"Ulm": 2, "Rom": 1}


def test_rows_print_as_written_under_one_header(bigset):
    bigset.write("a.csv", 'Report\nid,note\n1,"x\ny"\n"1",z\n"2",z\n')
    done = bigset.run("uniq", "-k", "id", "a.csv", "a.csv")
    assert done.stdout == b'id,note\n1,"x\ny"\n"2",z\n'
    assert b"1 title row" in done.stderr
    assert bigset("uniq", "-k", "id", "--keys", "a.csv") == b"1\n2\n"


def test_a_literal_name_wins(bigset):
    bigset.write("a.csv", 'City,"City, State",State,1\na,b,c,d\n')
    assert counted(bigset, "-k", "City, State", "a.csv") == {"b": 1}
    assert counted(bigset, "-k", "State,City, State", "a.csv") == {"c\tb": 1}
    assert counted(bigset, "-k", "1", "--header", "a.csv") == {"d": 1}


def test_headers_when_no_column_is_named(bigset):
    assert counted(bigset, bigset.write("one.csv", "al\nbo,x\nal\n")) == {"al": 2, "bo,x": 1}
    assert b"assumed" in bigset.run("uniq", bigset.write("two.csv", "a,b\nc,d\n")).stderr
    assert counted(bigset, "-k", "-1", "--no-header", "two.csv") == {"b": 1, "d": 1}
    assert bigset("uniq", "--header", "--sort", stdin="z\nb\na\n") == b"z\na\nb\n"


def test_tsv_has_no_quoting(bigset):
    assert counted(bigset, "-k", "b", bigset.write("a.tsv", 'a\tb\n"x\t"y"\n')) == {'"y"': 1}


def test_empty_cells_are_not_duplicates(bigset):
    assert bigset("uniq", "-k", "tel", stdin="who,tel\nA,\nB,\nC,5\nD,5\n") == b"who,tel\nA,\nB,\nC,5\n"


def test_where_and_sum_name_columns(bigset):
    text = 'n;who;ok\n5;a;"y"\n;a;y\n9;a;n\n-2;b;y\n'
    assert counted(bigset, "-k", "2", "--sum", "n", "--where", "ok=y", stdin=text) == {"a": 5, "b": -2}


@pytest.mark.parametrize(
    ("name", "text", "args"),
    [
        ("gone.txt", "u2\n\n", ["-k", "user"]),
        ("gone.txt", "user\nu2\n", ["-k", "user"]),
        ("gone.csv", '"u2"\n', ["-k", "user"]),
        ("gone.txt", "2\tu2\n", ["-k", "id,user"]),
        ("gone.txt", " 2 \t U2\n", ["-k", "id,user", "--trim", "-i"]),
        ("gone.txt", "a,b\nu2\n", ["-k", "user", "--format", "csv,lines"]),
        ("gone.txt", "u2 left\n", ["-k", "2", "-K", "1"]),
        ("gone.txt", '{"login":"u2"}\n', ["-k", "user", "-K", "login"]),
        ("gone.txt", "user;id\nu2;2\n", []),
    ],
)
def test_what_can_filter_a_table(bigset, name, text, args):
    bigset.write("a.csv", "id,user\n1,u1\n2,u2\n3,u1\n")
    assert bigset("minus", *args, "a.csv", bigset.write(name, text)) == b"id,user\n1,u1\n3,u1\n"
    if name.endswith(".txt"):
        assert bigset("minus", *args, "a.csv", "-", stdin=text) == b"id,user\n1,u1\n3,u1\n"


def test_other_forms_are_rewritten_to_the_first(bigset):
    bigset.write("a.csv", "id,city\n1,Ulm\n")
    bigset.write("b.tsv", 'City\tID\t\nUlm\t1\t\n"Rom", IT\t2\t\n')
    assert bigset("uniq", "a.csv", "b.tsv") == b'id,city\n1,Ulm\n2,"""Rom"", IT"\n'


def test_changed_rows_compare_by_column_name(bigset):
    bigset.write("a.csv", 'id,v,at,old\n1,"a\r\nb",1,x\n2,b,1,x\n3,c,1,x\n')
    bigset.write("b.csv", 'at,v,id\n2,"a\nb",1\n2,B,2\n2,d,4\n')
    done = bigset.run("diff", "-k", "id", "--ignore", "at", "--report", "report", "a.csv", "b.csv", status=1)
    assert done.stdout == b"- 2,b,1,x\n+ 2,B,2\n< 3,c,1,x\n> 2,d,4\n"
    assert b"only in a.csv: 'old'" in done.stderr
    with open("report") as report:
        assert json.load(report)["diff"]["changed_columns"] == {"v": 1}


def test_rows_without_a_header_compare_by_position(bigset):
    bigset.write("a.csv", "1,a,x\n2,b,x\n")
    bigset.write("b.csv", '1,"a",y\n2,c,y\n')
    assert (
        bigset("diff", "-k", "1", "--no-header", "--ignore", "-1", "a.csv", "b.csv", status=1) == b"- 2,b,x\n+ 2,c,y\n"
    )


def test_other_pairs_compare_by_key_alone(bigset):
    done = bigset.run("diff", "-k", "id", bigset.write("a.csv", "id,v\n1,a\n"), "-", stdin='{"id":1,"v":"b"}\n')
    assert b"key alone" in done.stderr


@pytest.mark.parametrize(
    ("text", "args", "message"),
    [
        ("name,phone\nA,1\n", ["-k", "tel"], "its columns are 'name', 'phone'"),
        ("Title\nname,phone\nA,1\n", ["-k", "name,tel"], "its columns are 'name', 'phone'"),
        ("name,phone\nA,1\n", ["-k", "name", "--where", "tel=1"], "no column 'tel'"),
        ("name,phone\nA,1\n", ["-k", "name", "--no-header"], "give its number"),
        ("75001,x\n", ["-k", "1"], "--header or --no-header"),
        ("x,a@example.com\n", [], "--header or --no-header"),
        ('id,v\n1,"a\nb"\n2,Lee, Ann\n', ["-k", "id"], "a.csv:4: this row has a value in column 3"),
        ('id,v\n1,a\n2,"open\n3,c\n', ["-k", "id"], "a.csv:3"),
        ('id,v\n1,"open\n2,"b"\n', ["-k", "id"], "a.csv:2: text follows the closing quote"),
        ('id,"v\n1,a\n', ["-k", "id"], "a.csv:1"),
    ],
)
def test_faults_in_one_table(bigset, text, args, message):
    assert message in bigset.error("count", *args, bigset.write("a.csv", text))


@pytest.mark.parametrize(
    ("args", "name", "text", "message"),
    [
        (["minus", "-k", "user"], "b.txt", "id,login\n1,u\n", "b.txt has no column 'user'"),
        (["minus", "-k", "user"], "b.tsv", "id,login\n1,u\n", "b.tsv has no column 'user'"),
        (["minus", "-k", "user"], "b.csv", "Title\nid,login\n1,u\n", "b.csv has no column 'user'"),
        (["minus"], "b.txt", "1,u\n", "--format"),
        (["minus"], "b.csv", "id,login\n1,u\n", "'user' that b.csv lacks"),
        (["minus"], "b.csv", "u\n", "b.csv has one"),
        (["uniq", "-k", "id"], "b.csv", "id,user,age\n1,u,3\n", "'age' that a.csv lacks"),
        (["diff", "-k", "id", "--ignore", "age"], "b.csv", "id,user\n1,u\n", "neither input has"),
        (["diff", "-k", "id", "--ignore", "user"], "b.txt", "1\n", "--ignore"),
    ],
)
def test_faults_between_inputs(bigset, args, name, text, message):
    assert message in bigset.error(*args, bigset.write("a.csv", "id,user\n1,u\n"), bigset.write(name, text))
