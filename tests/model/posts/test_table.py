import pytest

from earlyrisk.model.errors import InputError
from earlyrisk.model.posts.cleaning import clean
from earlyrisk.model.posts.measures import measure_posts, measure_predictions
from earlyrisk.model.posts.table import SinglePost, read_posts
from earlyrisk.model.tabular import write_rows

ID = "1234567890123456789"
EXPECTED = [SinglePost(ID, '"so tired, he said', 1), SinglePost("7", 'a 5" nail', 0)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "smm4h.tsv",
            "tweet_id\tuser_id\ttweet\tlabel\n"
            f'{ID}\t9\t"so tired, he said\t1\n7\t9\ta 5" nail\t0\n',
        ),
        ("plain.csv", f'id,text,label\n{ID},"""so tired, he said",1\n7,"a 5"" nail",0\n'),
        (
            "excel.CSV",
            f'\ufeffMy posts;;\r\n;;\r\nLabel;ID;Text\r\nYES;{ID};"""so tired, he said"\r\n;;\r\n'
            f'0,0;7;"a 5"" nail"\r\n',
        ),
        (
            "lines.jsonl",
            f'{{"id": {ID}, "text": "\\"so tired, he said", "label": true}}\n\n'
            f'{{"label": 0, "text": "a 5\\" nail", "id": "7"}}\n',
        ),
    ],
)
def test_every_format_gives_the_same_posts(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_posts(tmp_path / name) == EXPECTED


def test_posts_with_no_id_are_numbered_and_labels_can_be_ignored(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,label\none,?\ntwo,\n")
    assert read_posts(path, labelled=False) == [SinglePost("1", "one"), SinglePost("2", "two")]


@pytest.mark.parametrize("form", ["text\n{}\n{}\n", ",text\n0,{}\n1,{}\n", "text;;\n{};;\n{};;\n"])
def test_a_table_of_texts_alone(tmp_path, form):
    (path := tmp_path / "a.csv").write_text(form.format('"one, then\ntwo"', "three"))
    assert [post.text for post in read_posts(path, labelled=False)] == ["one, then\ntwo", "three"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,a\n", "no `label` column"),
        ("id,words,label\n1,a,1\n", "no `text` column"),
        ("id,words\n1,a\n", "`text` or `tweet`"),
        ("text,label\na,1\nb,maybe\n", "line 3: the label is 'maybe'"),
        ("text,label\na,\n", "label is blank"),
        ("text,label\na,I feel awful\n", "label is unreadable"),
        ("id,text,label\n1.23457E+18,a,1\n", "rounded the id"),
        ("text,label\n", "no posts"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    (path := tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_posts(path)


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("#COVID19 again?!", "covid19 again?!"),
        ("I can't (really) “sleep”; ok, bye.", "i cant really sleep ok, bye."),
        ("See https://t.co/a_b#c and www.x.org or bit.ly/x1 now", "see and or now"),
        ("sick🤒today 👩🏽‍⚕️ 🇬🇧 1️⃣ ❤️ 38.5", "sick today 38.5"),
        ("So tired.Anxiety/depression is back", "so tired.anxietydepression is back"),
        ("Ça va, 熱", "ça va, 熱"),
    ],
)
def test_the_papers_cleaning(text, cleaned):
    assert clean(text) == cleaned


def test_what_augment_writes_reads_back_without_a_spreadsheets_apostrophe(tmp_path):
    posts = [SinglePost("-1", "@bob I have flu", 1), SinglePost("-1~1", "=flu", 1, "-1")]
    write_rows(tmp_path / "a.tsv", SinglePost, posts)
    assert read_posts(tmp_path / "a.tsv") == posts


def test_measures_are_for_label_1_and_lie_within_their_intervals():
    found = measure_posts([1] * 30 + [0] * 70, [1] * 20 + [0] * 10 + [1] * 20 + [0] * 50)
    assert (found.tp, found.fp, found.fn) == (20, 10, 20)
    assert (found.precision, found.recall, found.f1) == pytest.approx((2 / 3, 1 / 2, 4 / 7))
    assert found.intervals["f1"] == pytest.approx((0.43, 0.70), abs=0.03)


def test_predictions_are_matched_by_id_and_none_may_be_missing():
    assert measure_predictions(EXPECTED[::-1], EXPECTED).f1 == 1
    with pytest.raises(InputError, match="1 of the 2"):
        measure_predictions(EXPECTED[:1], EXPECTED)
