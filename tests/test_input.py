"""Inputs as people have them: compressed, in other encodings, piped, and faulty."""

import json
import subprocess
from pathlib import Path

import pytest

COMPRESSORS = ["gzip", "zstd", "xz", "bzip2"]
MIB = 1 << 20


def compress(tool: str, data: bytes, *flags: str) -> bytes:
    return subprocess.run([tool, "-c", *flags], input=data, stdout=subprocess.PIPE, check=True).stdout


def lines(start: int, stop: int) -> bytes:
    return b"".join(b"line %d\n" % number for number in range(start, stop))


def peak_memory() -> int:
    return int(json.loads(Path("report.json").read_text())["peak_memory_bytes"])


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_every_member_is_read_from_a_file_or_a_pipe(bigset, tool):
    data = compress(tool, lines(0, 30_000)) + compress(tool, b"") + compress(tool, lines(20_000, 50_000))
    assert bigset("uniq", bigset.write("no-suffix", data)) == lines(0, 50_000)
    assert bigset("uniq", stdin=data) == lines(0, 50_000)


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_a_truncated_file_gives_no_result(bigset, tool):
    done = bigset.run("top", bigset.write("cut", compress(tool, lines(0, 50_000))[:-3]), status=2)
    assert done.stdout == b""
    assert b"cut is truncated" in done.stderr


def test_rotated_logs_are_counted_together(bigset):
    logs = [bigset.write(f"log.{tool}", compress(tool, lines(0, 40_000) + b"hot\nhot")) for tool in COMPRESSORS]
    assert bigset("top", "-n", 2, bigset.write("log", "hot\n"), *logs) == b"9\thot\n4\tline 0\n"


@pytest.mark.parametrize("tool", ["gzip", "zstd", "bzip2"])
@pytest.mark.unsanitized
def test_usual_compression_works_in_the_least_memory(bigset, tool):
    text = lines(0, 400_000)
    data = compress(tool, text)
    assert bigset("uniq", "-m", "32M", "--report", "report.json", bigset.write("a", data), "-", stdin=data) == text
    assert peak_memory() < 32 * MIB


def test_a_large_window_is_refused_with_memory_that_does(bigset):
    bigset.write("a.xz", compress("xz", b"a\n", "--lzma2=preset=0,dict=64MiB"))
    message = bigset.error("uniq", "-m", "32M", "a.xz")
    assert "a.xz" in message
    assert bigset("uniq", "-m", message.split()[-1], "a.xz") == b"a\n"


def test_a_zip_is_refused_but_text_like_it_is_not(bigset):
    assert "zip" in bigset.error("uniq", stdin=b"PK\3\4\24\0")
    assert bigset("uniq", stdin="PK1\nBZh9\n") == b"PK1\nBZh9\n"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_is_known_by_its_mark(bigset, encoding):
    assert bigset("uniq", stdin="\ufeffk\r\né\r\nk\r\n".encode(encoding)) == "k\né\n".encode()


def test_each_input_may_have_its_own_encoding(bigset):
    bigset.write("gbk", "北京\n上海\n".encode("gbk"))
    assert bigset("common", "--encoding", "gbk,utf-8", "gbk", "-", stdin="上海\n") == "上海\n".encode()


@pytest.mark.parametrize("good_lines", [2, 50_000])
def test_a_bad_byte_is_named_by_file_and_line(bigset, good_lines):
    bigset.write("bad", lines(0, good_lines) + b"\xff\n")
    assert f"bad:{good_lines + 1}:" in bigset.error("count", "--encoding", "gbk", "bad")


def test_cr_ends_lines_and_rows(bigset):
    assert bigset("uniq", stdin="a\rb\ra\r") == b"a\nb\n"
    bigset.write("mac.csv", 'id;note\r1;"x\ny"\r1;z\r')
    assert bigset("uniq", "-k", "id", "mac.csv") == b'id;note\n1;"x\ny"\n'


def test_an_open_quote_is_named_by_its_line(bigset):
    bigset.write("a.csv", "id,note\n" + '1,"x\ny"\n' * 20_000 + '2,"open\n3,z\n')
    assert "a.csv:40002:" in bigset.error("count", "-k", "id", "a.csv")


@pytest.mark.unsanitized
def test_a_record_may_be_an_eighth_of_the_memory(bigset):
    longest = b"x" * (4 * MIB) + b"\n"
    assert bigset("uniq", "-m", "32M", "--report", "report.json", stdin=longest * 2) == longest
    assert peak_memory() < 32 * MIB
    assert "long:2:" in bigset.error("uniq", "-m", "32M", bigset.write("long", b"a\nx" + longest))
    assert "/dev/zero:1:" in bigset.error("uniq", "-m", "32M", "/dev/zero")


@pytest.mark.parametrize("other", ["-", "/dev/stdin"])
def test_standard_input_cannot_be_two_inputs(bigset, other):
    assert "standard input" in bigset.error("common", "-", other, stdin="a\n")
