"""Any corpus reads back from any format, and any bytes give a result or an InputError."""

import csv
import gzip
import io
import json
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlyrisk.model.corpus import Corpus, Post, read_corpus, read_labels
from earlyrisk.model.corpus.dates import parse_date
from earlyrisk.model.corpus.erisk_text import clean
from earlyrisk.model.errors import InputError
from earlyrisk.model.evaluation import read_decisions
from earlyrisk.model.posts.table import read_posts
from tests.model.corpus.samples import jsonl, zipped

# What every format can spell: XML has no control characters, and tables trim their cells.
LETTERS = st.sampled_from("ab01 \t\n,;|\"'\\<>&{}[]#/") | st.characters(categories=("L", "So"))
TEXTS = st.text(LETTERS, max_size=10).map(str.strip).filter(lambda text: clean(text) == text)
USERS = TEXTS.filter(bool).map(lambda name: unicodedata.normalize("NFC", name))
POSTS = st.builds(Post, TEXTS, TEXTS, st.datetimes(timezones=st.just(UTC)))
HISTORIES = st.lists(POSTS, min_size=1, max_size=3).map(lambda p: sorted(p, key=lambda p: p.date))


@st.composite
def corpora(draw):
    posts = draw(st.dictionaries(USERS, HISTORIES, min_size=1, max_size=3))
    return Corpus(posts, {user: draw(st.integers(0, 1)) for user in posts})


def rows(corpus):
    return [
        {"user": user, "date": post.date.isoformat(), "label": corpus.labels[user]}
        | {"title": post.title, "text": post.text}
        for user, posts in corpus.posts.items()
        for post in posts
    ]


def table(corpus, separator):
    writer = csv.DictWriter(stream := io.StringIO(), list(rows(corpus)[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows(corpus))
    return stream.getvalue()


def individual(user, posts):
    writings = "".join(
        f"<WRITING><TITLE>{escape(post.title)}</TITLE><DATE>{post.date}</DATE>"
        f"<TEXT>{escape(post.text)}</TEXT></WRITING>\n"
        for post in posts
    )
    return f"<INDIVIDUAL><ID>{escape(user)}</ID>\n{writings}</INDIVIDUAL>"


def files(corpus):
    """The corpus in each format."""
    subjects = {
        f"{('neg', 'pos')[corpus.labels[user]]}/{n}.xml": individual(user, posts)
        for n, (user, posts) in enumerate(corpus.posts.items())
    }
    return {
        "commas.csv": table(corpus, ",").encode(),
        "semicolons.csv": table(corpus, ";").encode("utf-8-sig"),
        "tabs.tsv": table(corpus, "\t").encode(),
        "lines.jsonl": jsonl(*rows(corpus)).encode(),
        "array.json": json.dumps(rows(corpus), indent=1, ensure_ascii=False).encode(),
        "packed.csv.gz": gzip.compress(table(corpus, "|").encode(), mtime=0),
        "erisk.zip": zipped(subjects),
    }


def threads(posts):
    def thread(post):
        said = {"title": post.title, "body": post.text, "created_utc": str(post.date)}
        return {"submission": said | {"target": True}, "comments": [{"user_id": "x", "body": "no"}]}

    return json.dumps(list(map(thread, posts))).encode()


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")

    def save(name, content):
        (folder / name).write_bytes(content)
        return folder / name

    return save


@given(corpora())
def test_a_corpus_reads_back_from_every_format(save, corpus):
    for name, content in files(corpus).items():
        path = save(name, content)
        found = read_corpus(path)
        assert (found.posts, found.labels) == (corpus.posts, corpus.labels), name
        assert read_labels(path) == corpus.labels
    for posts in corpus.posts.values():
        assert read_corpus(save("s.json", threads(posts))).posts == {"s": posts}


HISTORY = [Post('Beans, "peas"', "Hi", datetime(2024, 3, n, 10, tzinfo=UTC)) for n in (1, 14)]
SEEDS = files(Corpus({"ann": HISTORY, "zoé": HISTORY}, {"ann": 1, "zoé": 0})) | {
    "s.xml": individual("s", HISTORY).encode(),
    "s.json": threads(HISTORY),
    "truth.txt": "subject label\nann 1\nzoé\t0\n".encode(),
    "nested.zip": zipped({"é.zip": zipped({"é.csv": "user,text\na,b\n"})}),
    "run.jsonl": jsonl({"user": "ann", "seq": 1, "score": 0.5, "decision": 0}).encode() * 2,
}
PIECES = st.binary(max_size=4) | st.sampled_from(
    [*(bytes([each]) for each in b'\0\xff\r\n\t",;<>&{}[]/.'), b"null", b"\\ud83d", b"9" * 30]
)


@pytest.mark.parametrize("name", SEEDS)
@given(data=st.data())
def test_damaged_or_arbitrary_bytes_give_a_result_or_an_input_error(save, name, data):
    content = bytearray(SEEDS[name])
    places = st.sampled_from(range(len(content)))
    for at, piece, overwrite in data.draw(st.lists(st.tuples(places, PIECES, st.booleans()))):
        content[at : at + (len(piece) if overwrite else 1)] = piece
    for each in (content, content[: data.draw(places)], data.draw(st.binary())):
        path = save(name, each)
        for read in (read_corpus, read_labels, read_posts, read_decisions):
            with suppress(InputError):
                read(path)


PARTS = ["2024", "0001", "9999", "13", "1", "99", "Mar", "pm", "UTC", "GMT", "EST", "Z", "T", "٣"]


@given(st.lists(st.sampled_from([*PARTS, *"-/.:,+ e"]), max_size=16).map("".join))
def test_any_text_is_a_date_in_utc_or_a_value_error(text):
    with suppress(ValueError):
        assert (moment := parse_date(text)) is None or moment.tzinfo is UTC
