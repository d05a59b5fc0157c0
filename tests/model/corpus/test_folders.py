import gzip

import pytest

from earlyrisk.model.corpus import read_corpus, sources
from earlyrisk.model.errors import InputError
from tests.model.corpus.samples import jsonl, texts, zipped

POSTS = jsonl({"user": "a", "text": "x"})
FILES = {
    "posts.jsonl.gz": gzip.compress(POSTS.encode()),
    "labels.txt": "a 1\n",
    "subjects.csv": "user,label,kind,onset,posts\na,1,positive,1,1\n",
    "README.txt": b"caf\xe9 1\n",
    "agreement.pdf": b"%PDF\xff",
    ".DS_Store": b"\xff",
    "__MACOSX/._posts.jsonl.gz": b"\xff",
    ".ipynb_checkpoints/posts.csv": "user,text\nb,y\n",
}


def test_clutter_in_a_folder_or_a_zip_is_ignored(write, tmp_path, caplog):
    for name, content in FILES.items():
        write(f"folder/{name}", content)
    (tmp_path / "folder/loop").symlink_to(tmp_path / "folder")
    nested = write("outer.zip", zipped({"inner.zip": zipped(FILES)}))
    for path in (tmp_path / "folder", write("c.zip", zipped(FILES)), nested):
        corpus = read_corpus(path)
        assert (texts(corpus), corpus.labels) == ({"a": ["x"]}, {"a": 1})
    assert not caplog.records


def test_files_that_might_hold_data_are_counted_when_passed_over(write, tmp_path, caplog):
    write("posts.jsonl", POSTS)
    write("writings_all_test_users.txt", "a 120\nb 1\nc 33\n")
    write("alice.csv", "who,said\nb,y\n")
    write("more.xlsx", b"PK")
    assert read_corpus(tmp_path).labels == {}
    assert "neither posts nor labels: 3" in caplog.text
    assert "alice" not in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", zipped({"a.jsonl": POSTS})[:-30], "a.zip is damaged"),
        ("a.jsonl.gz", gzip.compress(POSTS.encode())[:-6], "a.jsonl.gz is damaged"),
        ("a.xlsx", b"PK", "save it as CSV"),
        ("a.zip", zipped({"a.csv": "who,said\n"}), "Found no posts .*a.csv, line 1: no header"),
    ],
    ids=range(4),
)
def test_an_unusable_file_is_named(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write(name, content))


def test_a_missing_or_empty_path_is_an_error_even_beside_a_good_one(write, tmp_path):
    good = write("good.jsonl", POSTS)
    with pytest.raises(InputError, match="absent does not exist"):
        read_corpus(good, tmp_path / "absent")
    with pytest.raises(InputError, match="Found no posts"):
        read_corpus(good, write("empty/README.md", "").parent)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "nested.zip"])
def test_an_archive_may_not_unpack_past_the_limit(write, monkeypatch, name):
    monkeypatch.setattr(sources, "UNPACKED_FLOOR", 1 << 20)
    filler = b"\n" * (600 << 10)
    content = {
        "a.csv.gz": gzip.compress(filler * 2),
        "a.zip": zipped({"a.csv": filler, "b.csv": filler}),
        "nested.zip": zipped(
            {"a.csv.gz": gzip.compress(filler), "b.csv.gz": gzip.compress(filler)}
        ),
    }
    with pytest.raises(InputError, match="more than the limit of 1 MiB"):
        read_corpus(write(name, content[name]))


def test_archives_may_not_nest_without_end(write):
    content = zipped({"a.jsonl": POSTS})
    for _ in range(4):
        content = zipped({"a.zip": content})
    with pytest.raises(InputError, match="inside 4 other archives"):
        read_corpus(write("a.zip", content))
