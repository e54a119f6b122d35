"""From bytes to text: no row is lost, and no letter garbled."""

import bz2
import lzma
import os
import sys
import threading
import zlib

import pyarrow as pa
import pytest

from paritree.io import open_rows, read_table

FIRST, SECOND = b"x,y\n" + b"1,a\n2,b\n" * 200, b"".join(b"%d,c\n" % (n * n) for n in range(400))


@pytest.mark.parametrize("padding", [0, 4])
@pytest.mark.parametrize("codec", [bz2, lzma])
def test_later_streams_are_read_and_a_damaged_one_is_refused(read, codec, padding):
    first, second = codec.compress(FIRST) + bytes(padding), codec.compress(SECOND)
    assert len(read(first + second)[0]["x"]) == 800
    for damaged in (second[:-9], b"?" + second[1:], second[:200] + b"?" + second[201:]):
        with pytest.raises(ValueError, match="damaged or cut short"):
            read(first + damaged)


def test_zstd_may_begin_with_a_skippable_frame(read):
    frames = b"".join(pa.compress(part, "zstd", asbytes=True) for part in (FIRST, SECOND))
    assert len(read(b"\x50\x2a\x4d\x18\4\0\0\0\0\0\0\0" + frames)[0]["x"]) == 800


@pytest.fixture
def pipe(monkeypatch):
    """The writing end of standard input, which does not block."""
    ends = os.pipe()
    os.set_blocking(ends[0], False)
    with open(ends[0], "rb") as reader, open(ends[1], "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", reader)
        yield writer


def test_a_pause_on_a_nonblocking_pipe_is_not_its_end(pipe):
    pipe.write(FIRST)
    threading.Timer(0.1, lambda: (pipe.write(SECOND), pipe.close())).start()
    assert len(read_table("-").sheet) == 800


def test_flushed_gzip_rows_on_a_live_pipe_come_at_once(pipe):
    packer = zlib.compressobj(wbits=31)
    pipe.write(packer.compress(FIRST) + packer.flush(zlib.Z_SYNC_FLUSH))
    with open_rows("-") as rows:
        assert len(rows.take(400)) == 400


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_letter_may_lie_across_two_blocks(read, encoding):
    text = "\ufeffx,c\n" + "1,a\n" * 8190 + "1,\U0001f600\n" + "4,é€\n" * 9000
    assert read(text.encode(encoding))[0]["c"] == ["a"] * 8190 + ["\U0001f600"] + ["é€"] * 9000


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["cp1252", "cp850", "mac-roman", "utf-16-le", "utf-32"])
def test_another_encoding_is_never_guessed(read, encoding):
    content = ("city,y\n" + "Sion,1\n" * 20_000 + "Genève,2\n").encode(encoding)
    with pytest.raises(ValueError, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding)[0]["city"][-1] == "Genève"


def test_two_encodings_in_one_file_are_refused(read):
    with pytest.raises(ValueError, match="Save all of it as UTF-8"):
        read("city,y\nGenève,1\n".encode() + "Genève,2\n".encode("cp1252"))


def test_a_long_file_is_parsed_as_a_short_one_is(read):
    rows = '1,  "red"\n2,"a,b"\n3,it"s\r\n4,"say ""x"""\n5,\n'
    short = read("n,c\n" + rows)[0]
    assert short["c"] == ["red", "a,b", 'it"s', 'say "x"', None]
    assert read("n,c\n" + rows * 50_000)[0] == {n: cells * 50_000 for n, cells in short.items()}
