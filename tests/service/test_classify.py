import csv
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from earlyrisk.model.api import Classifier, read_posts
from earlyrisk.model.posts.table import SinglePost
from earlyrisk.model.tabular import write_rows
from earlyrisk.service.cli.main import app
from earlyrisk.service.errors import NotFoundError
from earlyrisk.service.limits import Limits
from tests import tiny
from tests.tiny import CALM, RISKY


@pytest.fixture(scope="module")
def classifier(classifier_folder, cpu):
    return Classifier.load(classifier_folder, cpu)


def test_the_route_answers_in_order_as_the_library_does(serve, classifier):
    texts = [post.text for post in tiny.single_posts(300, seed=2)]
    expected = [each.score for each in classifier.predict(texts)]
    served = serve(classifier=classifier)
    with ThreadPoolExecutor(4) as pool:
        posting = pool.submit(served.client.send, [{"user": "0", "text": RISKY}] * 50)
        singly = pool.map(served.client.classify, [[text] for text in texts[:20]])
        together = served.client.classify(texts)
    assert [each.score for each in together] == pytest.approx(expected, abs=1e-4)
    assert [each.score for [each] in singly] == pytest.approx(expected[:20], abs=1e-4)
    assert len(posting.result()) == 50
    assert served.metric("classified_posts_total", label="1") == 80
    assert served.metric("posts_total") == 50
    assert served.client.classify([]) == []
    reply = served.http.post("/v1/classify", content=rb'{"texts": ["", "rain \ud83d"]}').json()
    assert reply["results"][0] == {"label": 0, "score": 0}
    assert reply["model"] == served.client.info().post_model == classifier.fingerprint


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"text": CALM}, 422, "texts"),
        ([CALM], 422, "body"),
        ({"texts": [CALM, 3]}, 422, "texts, item 1"),
        ({"texts": [CALM * 9]}, 422, "limit is 100"),
        ({"texts": [CALM] * 4}, 413, "limit is 3"),
    ],
)
def test_it_shares_the_servers_limits(serve, classifier, body, status, message):
    served = serve(classifier=classifier, limits=Limits(max_post_chars=100, max_request_posts=3))
    reply = served.http.post("/v1/classify", json=body)
    assert (reply.status_code, message in reply.text, CALM in reply.text) == (status, True, False)


def test_it_needs_the_key_and_a_classifier(serve):
    served = serve(api_key="secret")
    assert served.http.post("/v1/classify", json={"texts": [CALM]}).status_code == 401
    with pytest.raises(NotFoundError, match="--post-model"):
        served.client.classify([CALM])


def test_the_commands_chain(post_recipe, mock_translator, tmp_path, monkeypatch):
    def run(*arguments):
        result = CliRunner().invoke(app, ["posts", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "train.tsv", SinglePost, tiny.single_posts())
    write_rows(tmp_path / "test.csv", SinglePost, unseen := tiny.single_posts(20, seed=9))
    run("augment", "train.tsv", "--out", "more.tsv", "--translator", mock_translator[0], "--k", 2)
    assert len(read_posts("more.tsv")) == 90
    quick = ["--model", post_recipe.model, "--rate", 5e-3, "--epochs", 25, "--batch-size", 8]
    run("train", "more.tsv", "--out", "a", "--merge", 2, *quick)
    paper = ["--recipe", "paper", "--clean", "--translator", mock_translator[0], "--pivot", "es,nl"]
    run("train", "train.tsv", "--valid", "test.csv", "--out", "b", *paper, *quick)
    made = json.loads((tmp_path / "b" / "config.json").read_text())["earlyrisk"]
    assert (made["clean"], made["training"]["paraphrases"]) == (True, 15)
    run("merge", "b", "b", "--out", "c")
    for folder in "ac":
        run("predict", folder, "test.csv", "--out", "found.tsv")
        with (tmp_path / "found.tsv").open() as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        assert list(rows[0]) == ["id", "label", "score"]
        assert [row["id"] for row in rows] == [post.id for post in unseen]
        assert json.loads(run("evaluate", "found.tsv", "--labels", "test.csv", "--json"))["f1"] == 1
