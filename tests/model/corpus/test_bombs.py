"""Small files that unpack to huge ones are refused, by a process that has little memory."""

import gzip
import io
import struct
import subprocess
import sys
import zipfile
import zlib

import pytest

from tests.model.corpus.samples import xml, zipped

MIB = 1 << 20
READ = """
import resource, sys
from earlyrisk.model.corpus import read_corpus, read_labels
from earlyrisk.model.errors import InputError
from earlyrisk.model.evaluation import read_decisions
from earlyrisk.model.posts.table import read_posts

held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + (64 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
for read in (read_corpus, read_labels, read_posts, read_decisions):
    try:
        print(read(sys.argv[1]))
    except InputError as error:
        print(error)
"""


def zip_bomb(name, *, claims):
    """One member of 400 MiB, whose headers give it the size `claims`."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b"a" * MIB) + packer.flush(zlib.Z_FULL_FLUSH)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, block * 400 + packer.flush())
    content = buffer.getbuffer()
    for method in (8, buffer.getvalue().rindex(b"PK\x01\x02") + 10):
        struct.pack_into("<H", content, method, zipfile.ZIP_DEFLATED)
        struct.pack_into("<I", content, method + 14, claims)
    return bytes(content)


def gzip_bomb(piece):
    return gzip.compress(b"user,text\n") + gzip.compress(piece * (MIB // len(piece))) * 400


def with_dtd(declarations, text):
    return f"<!DOCTYPE INDIVIDUAL [{declarations}]>" + xml("s", ("", text))


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
LIMIT = "unpacks to more than the limit"
BOMBS = {
    "line.jsonl.gz": (lambda: gzip_bomb(b"a"), LIMIT),
    "rows.csv.gz": (lambda: gzip_bomb(b"u,a\n"), LIMIT),
    "twice.csv.gz.gz": (lambda: gzip.compress(gzip_bomb(b"a")), LIMIT),
    "gzip.zip": (lambda: zipped({"a.csv.gz": gzip_bomb(b"a")}), LIMIT),
    "honest.zip": (lambda: zip_bomb("a.csv", claims=400 * MIB), LIMIT),
    "lying.zip": (lambda: zip_bomb("a.csv", claims=100), "is damaged"),
    "lying-nested.zip": (lambda: zip_bomb("a.zip", claims=100), "is damaged"),
    "entities.xml": (lambda: with_dtd(f'<!ENTITY e0 "ha">{LAUGHS}', "&e10;"), "never expanded"),
    "defaults.xml": (
        lambda: with_dtd(f'<!ATTLIST b c CDATA "{"d" * MIB}">', "<b/>" * 300_000 + "<"),
        "not well-formed",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory is Linux's.")
@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_within_64_mib(write, name):
    make, message = BOMBS[name]
    command = [sys.executable, "-c", READ, write(name, make())]
    said = subprocess.check_output(command, text=True).splitlines()
    assert message in said[0]
    assert all(name in line for line in said)
