import csv
import gzip
import io
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earlyrisk.model.corpus import Post, read_corpus
from earlyrisk.model.corpus.dates import parse_date
from earlyrisk.model.errors import InputError
from tests.model.corpus.samples import day, jsonl, texts

CSV = 'user,date,text\n007,2024-03-14,"Beans, peas"\nana,2024-03-02,Café\n007,2024-03-01,\n'
ROWS = list(csv.DictReader(io.StringIO(CSV)))
TSV = "user\tdate\ttext\n007\t2024-03-14\tBeans, peas\nana\t2024-03-02\tCafé\n007\t2024-03-01\t\n"
FORMS = {
    "plain.csv": CSV,
    "plain.tsv": TSV,
    "plain.jsonl": jsonl(*ROWS),
    "array.json": json.dumps(ROWS, indent=2),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "PACKED.JSONL.GZ": gzip.compress(jsonl(*ROWS).encode()),
    "no_suffix": jsonl(*ROWS),
    "tabs.csv": TSV,
    "semicolons.csv": TSV.replace("\t", ";"),
    "windows.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "titled.csv": "Forum export, March\n,,\n" + CSV,
    "gaps.csv": CSV.replace("\n", "\n\n,,\n"),
    "spaced.csv": CSV.replace(",", ", ").replace("Beans,  ", "Beans, "),
    "joined.csv": CSV.replace("ana", "user,date,text\nana"),
    "spellings.csv": CSV.replace("user,date,text", "User ID,Created At (UTC),BODY"),
    "day_first.csv": CSV.replace("2024-03-14", "14/03/2024").replace("2024-03-02", "02/03/2024"),
    "month_first.csv": CSV.replace("2024-03-14", "3/14/2024").replace("2024-03-02", "3/2/2024"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_table_gives_the_same_posts(write, name):
    assert read_corpus(write(name, FORMS[name])).posts == {
        "007": [
            Post("", date=parse_date("2024-03-01")),
            Post("Beans, peas", date=parse_date("2024-03-14")),
        ],
        "ana": [Post("Café", date=parse_date("2024-03-02"))],
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "user,text\nu,fine\nu,secret, with a comma\n", "line 3: the row has 3 cells"),
        ("a.csv", "user,text,\nu,secret, with a comma\n", "line 2: the row has 3 cells"),
        ("a.csv", "user,text,date\nu,secret\nmore,2024-01-01\n", "line 2: the row has 2 cells"),
        ("a.csv", 'user,text\nu,"a\nb"\nu,"secret\nu,b\n', "line 4: a quotation mark"),
        ("a.csv", "secret,secret\nu,secret\n", "line 1: no header"),
        ("a.csv", "user,text,Text\nu,secret,b\n", "line 1: there are two text columns"),
        ("a.csv", "user,body,content\nu,secret,b\n", "line 2: two columns could be the text"),
        ("a.csv", "user,text\nu,a\n..,secret\n", "line 3: the user name"),
        ("a.csv", f"user,text\n{'u' * 257},secret\n", "line 2: the user name"),
        ("a.csv", "user,text\n1.23E+17,secret\n", "line 2: a spreadsheet has rounded"),
        ("a.csv", "user,text,label\nu,secret,1\nTotal,,1\n", "line 3: the last row"),
        ("a.csv", "user,text,label\nu,a,secret\n", "line 2: the label"),
        ("a.csv", "user,text,label\nu,secret,1\nu,b,0\n", "line 3: .* labelled 0 here but 1"),
        ("a.csv", "user,text,date\nu,a,secret\n", "line 2: the date cannot be read"),
        ("a.csv", "user,text,date\nu,a,01/02/2024\n", "line 2: .* day or its month first"),
        ("a.csv", "user,text,date\nu,a,13/02/2024\nu,b,02/13/2024\n", "line 3: .* another order"),
        ("a.csv", "user,text,id\nu,secret,1\nu,b,1\n", "line 3: .* same id at .*line 2"),
        ("a.csv", "user,text\nu,a\nu,secret café\n".encode("cp1252"), "line 3: .* not UTF-8"),
        ("a.csv", "user,text\nu,secret\n".encode("utf-16"), "line 1: .* not UTF-8"),
        ("a.jsonl", '{"user":"u","text":"a"}\n\n{"user":"u","text":"secret\n', "line 3: .* JSON"),
        ("a.jsonl", '{"user":"u","text":"a"}\n{"user":"u","txt":"secret"}', "line 2: .* lacks"),
        ("a.jsonl", '{"user":"u","text":"a"}\n{"text":"secret"}', "line 2: .* lacks"),
        ("a.jsonl", '{"user":"u","text":"a"}\n"secret"', "line 2: this is no JSON object"),
        ("a.jsonl", '{"user":"u","text":["secret"]}', "line 1: the text is neither"),
        ("a.jsonl", '{"user":"\\ud83d","text":"secret"}', "line 1: .* not valid Unicode"),
        ("a.json", '[\n{"user":"u",\n"text":"secret"},', "line 3: .* brackets"),
        ("a.json", '{"a":' * 100_000, "line 1: .* nested too deeply"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_line_and_quotes_no_post(write, name, content, message):
    path = write(name, content)
    with pytest.raises(InputError, match=f"{name}, {message}") as caught:
        read_corpus(path)
    assert "secret" not in str(caught.value).replace(str(path), "")


def test_stray_quotation_marks_in_tsv_are_text(write):
    said = ['"Well, I never', "nothing here", 'a nail of 5"', '"all of it"']
    path = write("a.tsv", "user\ttext\n" + "".join(f"u\t{text}\n" for text in said))
    assert texts(read_corpus(path)) == {"u": said}


def test_a_quoted_tab_before_an_empty_last_cell_is_text(write):
    path = write("a.tsv", 'user\ttext\ttitle\nu\t"one\ttwo"\t\n')
    assert read_corpus(path).posts == {"u": [Post("one\ttwo")]}


def test_json_numbers_keep_their_digits(write):
    path = write("a.jsonl", f'{{"user": {10**30}, "id": 42.0, "text": 1.50, "label": true}}')
    corpus = read_corpus(path)
    assert corpus.posts == {str(10**30): [Post("1.50", id="42")]}
    assert corpus.labels == {str(10**30): 1}


def test_null_or_absent_text_is_a_post_with_no_text(write):
    rows = jsonl({"user": "u", "text": None}, {"user": "u", "title": "Hi"}, {"user": "u"})
    assert read_corpus(write("a.jsonl", rows)).posts == {"u": [Post(""), Post("", "Hi"), Post("")]}


def test_half_an_emoji_is_replaced_and_other_text_is_left_alone(write):
    rows = jsonl({"user": "u", "text": "cut \ud83d"}, {"user": "u", "text": "my amp; [deleted]"})
    assert texts(read_corpus(write("a.jsonl", rows))) == {"u": ["cut \ufffd", "my amp; [deleted]"]}


def test_both_spellings_of_an_accent_name_one_user(write):
    path = write("a.csv", "user,text\nzo\u00e9,a\nzoe\u0301,b\n")
    assert texts(read_corpus(path)) == {"zo\u00e9": ["a", "b"]}


def test_only_an_id_makes_equal_rows_one_post(write):
    path = write("a.csv", "user,id,text\nu,1,a\nu,1,a\nu,,b\nu,,b\nv,1,c\n")
    assert texts(read_corpus(path)) == {"u": ["a", "b", "b"], "v": ["c"]}


def test_a_reddit_dump_may_fill_either_text_column(write):
    path = write("a.csv", "author,selftext,body\nu,a,\nu,,b\n")
    assert texts(read_corpus(path)) == {"u": ["a", "b"]}


@pytest.mark.parametrize("date", ["2024-03-01", "2024-03-01 00:00:00"])
def test_a_time_column_completes_the_date(write, date):
    path = write("a.csv", f"user,date,time,text\nu,{date},18:00,b\nu,{date},9:00,a\n")
    assert texts(read_corpus(path)) == {"u": ["a", "b"]}


def test_ties_keep_their_order_and_an_undated_post_follows_its_neighbour(write):
    dates = {"a": None, "e": day(9), "f": None, "b": day(2), "c": day(2), "d": day(3)}
    rows = jsonl(*({"user": "u", "text": text, "date": date} for text, date in dates.items()))
    assert texts(read_corpus(write("a.jsonl", rows))) == {"u": list("abcdef")}


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_larger_than_the_read_buffer_is_read_whole(write, indent):
    said = [f"{n} é\n" * (30_000 if n == 7 else n % 9) for n in range(3000)]
    content = json.dumps([{"user": "u", "text": text} for text in said], indent=indent)
    assert texts(read_corpus(write("a.json", content))) == {"u": said}


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    said=st.lists(st.text(' ab,;"\n\\é名{', max_size=12).map(str.strip), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, said, separator, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [("text", "user"), *((text, "007") for text in said)]
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(rows)
    assert texts(read_corpus(path)) == {"007": said}


def test_reading_imports_no_heavy_library():
    probe = "import sys, earlyrisk.model.corpus; print({'torch', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"
