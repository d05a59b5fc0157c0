import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earlyrisk.model.corpus import read_corpus, read_labels
from earlyrisk.model.errors import InputError
from tests.model.corpus.samples import day, jsonl, texts, xml, zipped

A, B, C = (day(1), "a"), (day(2), "b"), (day(3), "c")


def test_a_person_in_two_years_is_joined_and_reported_without_their_name(write, tmp_path, caplog):
    write("2018/pos/alice.xml", xml("alice", A, B))
    write("2019.zip", zipped({"data/alice.xml": xml("alice", C, B), "truth.txt": "alice 1"}))
    corpus = read_corpus(tmp_path)
    assert (texts(corpus), corpus.labels) == ({"alice": ["a", "b", "c"]}, {"alice": 1})
    assert "repeat in several files: 1" in caplog.text
    assert "alice" not in caplog.text


def test_namesakes_are_kept_apart_with_their_own_labels(write, tmp_path, caplog):
    for year, writing, label in (("2018", A, 1), ("2019", B, 0)):
        write(f"{year}/data/alice.xml", xml("alice", writing))
        write(f"{year}/truth.txt", f"alice {label}")
    corpus = read_corpus(tmp_path / "2018", tmp_path / "2019")
    assert texts(corpus) == {"alice": ["a"], "alice~2": ["b"]}
    assert corpus.labels == read_labels(tmp_path) == {"alice": 1, "alice~2": 0}
    assert "no post in common: 1" in caplog.text
    assert "alice" not in caplog.text


def test_a_new_name_is_free_and_short_enough(write):
    user = "u" * 256
    one = write("one.csv", f"user,text\n{user},a\n{user[:-2]}~2,b\n")
    two = write("two.csv", f"user,text\n{user},c\n")
    assert texts(read_corpus(one, two))[f"{user[:-2]}~3"] == ["c"]


def test_one_label_for_two_namesakes_is_refused(write):
    years = [write(f"{n}/s.xml", xml("s", post)).parent for n, post in enumerate((A, B))]
    with pytest.raises(InputError, match=r"truth\.txt, line 1: this name belongs to subjects"):
        read_corpus(*years, labels=write("truth.txt", "s 1"))


@pytest.mark.parametrize("other", ["2018/neg", "2019/neg"])
def test_one_person_with_two_labels_is_refused(write, tmp_path, other):
    write("2018/pos/s.xml", xml("s", A))
    write(f"{other}/s.xml", xml("s", A, B))
    for read in (read_corpus, read_labels):
        with pytest.raises(InputError, match="labelled"):
            read(tmp_path)


def test_a_later_year_can_show_two_earlier_ones_to_be_one_person(write, tmp_path):
    for year, writings in enumerate([[A], [C], [A, B, C]]):
        write(f"{year}/s.xml", xml("s", *writings))
    assert texts(read_corpus(tmp_path)) == {"s": ["a", "b", "c"]}


def test_whole_files_beside_their_chunks_are_not_doubled(write, tmp_path):
    write("positive_examples_anonymous/s.xml", xml("s", B, A, A))
    write("positive_examples_anonymous_chunks/chunk 1/s_1.xml", xml("s", A))
    write("positive_examples_anonymous_chunks/chunk 2/s_2.xml", xml("s", A, B))
    assert texts(read_corpus(tmp_path)) == {"s": ["a", "a", "b"]}


def test_parts_of_a_table_in_one_folder_keep_undated_posts_that_read_alike(write, tmp_path):
    write("part2.csv", "user,text\nu,a\nu,ok\n")
    write("part10.csv", "user,text\nu,ok\nu,b\n")
    assert texts(read_corpus(tmp_path)) == {"u": ["a", "ok", "ok", "b"]}


def test_posts_that_read_alike_in_two_parts_are_told_apart_by_their_ids(write, tmp_path):
    write("one.csv", "user,id,date,text\nu,1,2024-03-01,ok\n")
    write("two.csv", "user,id,date,text\nu,2,2024-03-01,ok\nu,1,2024-03-01,ok\n")
    assert [post.id for post in read_corpus(tmp_path).posts["u"]] == ["1", "2"]


def test_a_namesake_with_no_posts_does_not_make_two_people_one(write, tmp_path):
    for year, writings in enumerate([[A], [B], []]):
        write(f"{year}/s.xml", xml("s", *writings))
    assert texts(read_corpus(tmp_path)) == {"s": ["a"], "s~2": ["b"]}


def test_an_id_with_other_text_in_another_file_is_refused(write, tmp_path):
    write("one.csv", "user,id,text\nu,1,a\n")
    write("two.csv", "user,id,text\nu,2,b\nu,1,c\n")
    with pytest.raises(InputError, match=r"two\.csv, line 3: .*one\.csv, line 2"):
        read_corpus(tmp_path)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "user": st.sampled_from("uv"),
                "text": st.sampled_from(["", "a", "b"]),
                "date": st.none() | st.integers(1, 3).map(day),
            }
        ),
        min_size=1,
    )
)
def test_a_second_copy_changes_nothing(tmp_path_factory, rows):
    one, two = (tmp_path_factory.getbasetemp() / name for name in ("one.jsonl", "two.zip"))
    one.write_text(jsonl(*rows))
    two.write_bytes(zipped({"posts.jsonl": jsonl(*rows)}))
    corpus = read_corpus(one)
    assert corpus.post_count == len(rows)
    assert read_corpus(one, two) == corpus
