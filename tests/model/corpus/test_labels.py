import pytest

from earlyrisk.model.corpus import read_corpus, read_labels
from earlyrisk.model.errors import InputError
from tests.model.corpus.samples import day, jsonl, xml

FORMS = {
    "truth.txt": "007 1\nb   0\n",
    "windows.txt": "\ufeff007\t\t1\r\n\r\n b 0 \r\n",
    "headed.txt": "Labels of the pilot\nSubject Label\n007 1\nb 0\n",
    "bare.csv": '"007",1.0\n"b",0.0\n',
    "joined.txt": "\ufeff007 1\n\ufeffb 0\n",
    "joined.csv": '\ufeff"user",label\n007,1\n\ufeff"user",label\nb,0\n',
    "table.csv": "Nick;Class;age\n007;Positive;30\nb;control;41\nc;;25\n",
    "posts.jsonl": jsonl(
        {"user": "007", "text": "x"},
        {"user": "007", "text": "y", "label": 1},
        {"user": "b", "text": "z", "label": False},
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_labels(write, name):
    assert read_labels(write(name, FORMS[name])) == {"007": 1, "b": 0}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1\nb 2\n", "line 2: the label is neither"),
        ("a 1\nb\n", "line 2: expected a subject and a label"),
        ("a 1\nb 1 0\n", "line 2: expected a subject and a label"),
        ("a 1\nb 0\na 0\n", "line 3: .* labelled 0 here but 1 at .*line 1"),
        ("id,label\na,1\nb,0\n", "line 1: .* call the columns `user` and `label`"),
        ("", "Found no posts or labels"),
    ],
)
def test_a_bad_truth_file_is_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        read_labels(write("truth.txt", content))


def test_labels_from_elsewhere_add_to_a_corpus_but_may_not_contradict_it(write):
    posts = write("posts.csv", "user,text,label\na,x,1\nb,y,\n")
    corpus = read_corpus(posts, labels=write("more.txt", "b 0\nabsent 1\n"))
    assert corpus.labels == {"a": 1, "b": 0, "absent": 1}
    with pytest.raises(InputError, match="labelled 0 here but 1"):
        read_corpus(posts, labels=write("wrong.txt", "a 0\n"))


def test_labels_are_read_without_parsing_the_posts(write, tmp_path):
    write("pos/a.xml", xml("a", *[(day(1), "x")] * 200) + "<broken")
    write("posts.jsonl", jsonl({"user": "b", "text": "x", "date": "broken"}))
    write("labels.txt", "b 0\n")
    assert read_labels(tmp_path) == {"a": 1, "b": 0}


def test_labels_alone_are_those_of_the_whole_corpus(write, tmp_path):
    write("pos/a.xml", xml("zoe\u0301", *[(day(1), "x")] * 200))
    write("b.jsonl", jsonl({"user": "b", "text": "x"}, {"user": "b", "text": "y", "label": 0}))
    assert read_labels(tmp_path) == read_corpus(tmp_path).labels == {"zo\u00e9": 1, "b": 0}


def test_a_corpus_without_labels_and_labels_without_posts_say_so(write):
    with pytest.raises(InputError, match="Found no labels"):
        read_labels(write("posts.csv", "user,text\na,x\n"))
    with pytest.raises(InputError, match="Found no posts"):
        read_corpus(write("truth.txt", "a 1\n"))
