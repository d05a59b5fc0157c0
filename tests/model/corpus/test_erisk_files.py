import json

import pytest

from earlyrisk.model.corpus import Post, read_corpus, read_labels
from earlyrisk.model.corpus.dates import parse_date
from earlyrisk.model.corpus.erisk_text import clean, thread_post
from earlyrisk.model.errors import InputError
from tests.model.corpus.samples import day, texts, xml, zipped


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("  It #8217;s late  ", "It\u2019s late"),
        ("salt  amp; pepper, R amp;D", "salt & pepper, R&D"),
        (" gt; quoted  lt;3", "> quoted <3"),
        ("gt; quoted  amp;gt; twice", "> quoted > twice"),
        ("a lamp; we are #1; &amp;", "a lamp; we are #1; &amp;"),
        ("half #55357; \ud83d", "half\ufffd \ufffd"),
        (" [deleted] ", ""),
        ("[removed]", ""),
        ("it was [removed]", "it was [removed]"),
    ],
)
def test_clean_restores_what_the_writer_wrote(raw, cleaned):
    assert clean(raw) == cleaned


def test_a_thread_post_joins_the_bodies_that_have_text():
    assert thread_post(" Hi ", ["a", "[deleted]", " b "], id="t") == Post("a\n\nb", "Hi", id="t")
    assert thread_post("", []).content == ""


def test_xml_gives_cleaned_posts(write):
    content = xml("s1", (day(1), "It #8217;s <b>so</b> late &amp; dark"), ("", "[removed]"))
    path = write("any.xml", '\n<?xml version="1.0"?>' + content.replace(">  <", "> Night <", 1))
    first = Post("It\u2019s so late & dark", "Night", parse_date(day(1)))
    assert read_corpus(path).posts == {"s1": [first, Post("")]}


def test_markup_in_a_post_loses_no_words_and_joins_none(write):
    path = write("s.xml", xml("s", ("", "one<br/>two <text>three</text> four")))
    assert texts(read_corpus(path)) == {"s": ["one\ntwo three four"]}


def test_a_newest_first_file_is_turned_round_with_its_ties(write):
    path = write("s.xml", xml("s", (day(3), "d"), (day(2), "c"), (day(2), "b"), (day(1), "a")))
    assert texts(read_corpus(path)) == {"s": list("abcd")}


def test_chunks_are_joined_in_order_and_labelled_by_their_folders(write, tmp_path, caplog):
    for user, kind in (("train_subject1", "positive"), ("train_subject2", "negative")):
        for n in range(1, 11):
            name = f"{kind}_examples_anonymous_chunks/chunk_{n}/{user}_{n}.xml"
            write(name, xml(user, (day(1), str(n)), (day(1), "again")))
    corpus = read_corpus(tmp_path)
    said = [text for n in range(1, 11) for text in (str(n), "again")]
    assert texts(corpus) == {"train_subject1": said, "train_subject2": said}
    assert corpus.labels == read_labels(tmp_path) == {"train_subject1": 1, "train_subject2": 0}
    assert not caplog.records


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("positive", "negative", "truth"),
    [("pos", "neg", None), ("data", "data", "risk_golden_truth.txt"), ("T2", "T2", "key.txt")],
)
def test_later_years_need_no_flag(write, tmp_path, packed, positive, negative, truth):
    files = {f"{positive}/a.xml": xml("a", (day(1), "x")), f"{negative}/b.xml": xml("b")}
    files |= {truth: "a\t\t1\r\n\r\nb 0\r\n"} if truth else {}
    if packed:
        write("year.zip", zipped(files))
    else:
        for name, content in files.items():
            write(name, content)
    path = tmp_path / "year.zip" if packed else tmp_path
    assert texts(read_corpus(path)) == {"a": ["x"]}
    assert read_corpus(path).labels == read_labels(path) == {"a": 1, "b": 0}


def test_a_folder_above_the_corpus_labels_nothing(write):
    folder = write("pos/mine/a.xml", xml("a", (day(1), "x"))).parent
    assert read_corpus(folder).labels == {}


def thread(number, opener, *comments):
    def writing(user, body):
        date = f"{day(number)} UTC"
        return {"user_id": user, "target": user == "s", "body": body, "created_utc": date}

    submission = writing(opener, "opening") | {"submission_id": f"t{number}", "title": "Topic"}
    return {"submission": submission, "comments": [writing(*comment) for comment in comments]}


def test_each_thread_is_one_post_of_what_the_subject_wrote(write):
    threads = [
        thread(2, "other", ("s", "one"), ("other", "no"), ("s", "[deleted]"), ("s", "two")),
        thread(1, "s", ("other", "no"), ("s", "thanks")),
        thread(3, "other", ("other", "no")),
    ]
    assert read_corpus(write("s.json", json.dumps(threads))).posts == {
        "s": [
            Post("opening\n\nthanks", "Topic", parse_date(day(1)), "t1"),
            Post("one\n\ntwo", "", parse_date(day(2)), "t2"),
            Post("", "", parse_date(day(3)), "t3"),
        ]
    }


def test_a_thread_that_recurs_with_new_words_is_kept(write):
    threads = [thread(1, "other", ("s", body)) for body in ("one", "one", "two")]
    posts = read_corpus(write("s.json", json.dumps(threads))).posts["s"]
    assert [(post.text, post.id) for post in posts] == [("one", "t1"), ("two", None)]


GOOD = xml("s", (day(1), "fine"), (day(2), "secret"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.xml", GOOD.replace("secret", "secret & more"), "line 13: this is not well-formed"),
        ("s.xml", GOOD.removesuffix("</INDIVIDUAL>\n"), "line 15: this is not well-formed"),
        ("s.xml", GOOD.replace(day(2), "secret"), "line 11: the date cannot be read"),
        ("s.xml", GOOD.replace("</WRITING>\n<WRITING>", "\n"), "line 10: TITLE is out of place"),
        ("s.xml", GOOD.replace("<ID> s </ID>", ""), "line 15: the INDIVIDUAL has no ID"),
        ("s.xml", GOOD.replace("TEXT", "BODY"), "line 8: the WRITING has no TEXT"),
        ("s.json", f'[{json.dumps(thread(1, "s"))},\n{{"a": "secret"}}]', "line 2: this is no"),
    ],
    ids=range(7),
)
def test_a_broken_file_among_good_ones_is_named_with_its_line(write, name, content, message):
    path = write("y.zip", zipped({"data/a.xml": xml("a", (day(1), "x")), f"data/{name}": content}))
    with pytest.raises(InputError, match=f"y.zip/data/{name}, {message}") as caught:
        read_corpus(path)
    assert "secret" not in str(caught.value).replace(str(path), "")


@pytest.mark.parametrize(
    "doctype", ['[<!ENTITY e "inner">]', '[<!ENTITY e SYSTEM "{uri}">]', 'SYSTEM "{uri}"']
)
def test_entities_from_a_dtd_are_refused(write, doctype):
    doctype = doctype.format(uri=write("own.dtd", '<!ENTITY e "outer">').as_uri())
    path = write("s.xml", f"<!DOCTYPE INDIVIDUAL {doctype}>" + xml("s", (day(1), "&e;")))
    with pytest.raises(InputError, match="never expanded"):
        read_corpus(path)
