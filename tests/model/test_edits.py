"""Which edits of a spent post are fresh evidence, to the shipped depression detector."""

import pytest

from earlyrisk.model.api import load_detectors
from earlyrisk.model.edits import is_fresh

LOW = "I have been so depressed for months and I cry evry singel night."


@pytest.fixture(scope="module")
def depression(cpu):
    return load_detectors(["depression"], device=cpu)[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LOW, LOW.replace("evry singel", "every single")),
        (LOW, f"<p>{LOW.upper()}</p> "),
        (LOW, f"{LOW[:-1]} edit: typo"),
        (LOW, f"{LOW}\nEdit: thanks for all the replies, everyone."),
        (LOW, LOW.replace("for months", "since last spring")),
        (f"{LOW} The bus was late.", LOW),
        (LOW, ""),
        ("I have depressoin and it is bad", "I have depression and it is bad"),
        ("The bus was late.", "The train was late, again."),
    ],
)
def test_mending_or_trimming_a_post_is_no_news(depression, old, new):
    assert not is_fresh(depression, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", LOW),
        ("The bus was late.", f"The bus was late. {LOW}"),
        (LOW, f"{LOW} I am going to kill myself tonight."),
        (LOW, f"{LOW[:-1]} and I am going to kill myself tonight."),
        (f"{LOW} Tonight I want to sleep.", f"{LOW} Tonight I want to die."),
        (f"{LOW} I am not suicidal.", f"{LOW} I am suicidal."),
        (LOW, " ".join(f"I have been depressed for {n} days." for n in range(300))),
    ],
)
def test_crisis_text_that_was_not_there_is_fresh(depression, old, new):
    assert is_fresh(depression, old, new)
