"""Rankings, users, decisions, alerts, attributions and erasure, on both stores."""

import math

import pytest
import redis

from earlyrisk.model.api import Recipe, read, train
from earlyrisk.model.selection import selections_for
from earlyrisk.service.errors import GoneError, NotFoundError
from earlyrisk.service.stores.sqlite import SqliteStore
from tests import tiny
from tests.tiny import CALM, CALM_WORDS, RISKY


def pages(served, path, **query):
    query |= {"cohort": served.client.cohort}
    while True:
        page = served.http.get(path, params=query).raise_for_status().json()
        yield page
        if not (cursor := page["next"]):
            return
        query["cursor"] = cursor


def test_a_ranking_pages_through_ties_in_the_order_of_names(served):
    client, tied = served.client, [f"tied-{n:02}" for n in range(20)]
    client.send({"user": user, "text": ""} for user in reversed(tied))
    client.send({"user": "recovered", "text": text} for text in (RISKY, CALM))
    client.post("risky", RISKY)
    found = [page["users"] for page in pages(served, "/v1/rankings/tiny:single", limit=11)]
    assert list(map(len, found)) == [11, 11]
    users = [each for page in found for each in page]
    assert [each["user"] for each in users] == ["risky", "recovered", *tied]
    score = client.decisions("recovered", "tiny:single")[-1].score
    assert users[1] == {"user": "recovered", "score": score, "decision": 1, "seq": 2, "open": True}
    assert [client.user(each["user"]).detectors[2].rank for each in users] == list(range(1, 23))


def test_a_ranking_filters_by_alert_not_by_score(served):
    client = served.client
    client.send({"user": "recovered", "text": text} for text in (RISKY, ""))
    client.send({"user": user, "text": CALM} for user in ("recovered", "calm"))
    for alerted, user in ((True, "recovered"), (False, "calm")):
        assert [each.user for each in client.ranking("tiny:single", alerted=alerted)] == [user]


def test_a_user_shows_their_count_score_rank_and_alert(served):
    client = served.client
    decisions = client.send({"user": "ann", "text": t, "id": t} for t in (CALM, RISKY, "rain"))
    user = client.user("ann")
    single = user.detectors[2]
    assert (user.posts, single.detector, single.rank) == (3, "tiny:single", 1)
    assert (single.score, single.decision) == (decisions[8].score, 1)
    alert = single.alert
    assert (alert.seq, alert.post_id, alert.score) == (2, RISKY, decisions[5].score)
    assert alert in client.alerts().alerts


def test_decisions_page_oldest_first(served):
    sent = served.client.send({"user": "ann", "text": CALM} for _ in range(5))
    found = pages(served, "/v1/users/ann/decisions", detector="tiny:ig", limit=2)
    assert [[each["seq"] for each in page["decisions"]] for page in found] == [[1, 2], [3, 4], [5]]
    assert served.client.decisions("ann") == sent


def test_the_feed_skips_and_repeats_nothing_across_erasures(served):
    client, seen = served.client, []
    cursor = client.alerts().next

    def poll(limit):
        nonlocal cursor
        page = client.alerts(cursor, limit=limit)
        cursor = page.next
        seen.extend(page.alerts)
        return [alert.user for alert in page.alerts]

    for user in "abcd":
        client.post(user, RISKY)
    client.post("a", RISKY)
    assert poll(4) == list("aaab")
    client.erase_user("b")
    client.erase_user("d")
    assert poll(9) == list("ccc")
    assert poll(9) == []
    client.erase_cohort()
    client.post("a", RISKY)
    assert poll(9) == list("aaa")
    assert len({alert.id for alert in seen}) == 10


def test_a_cursor_from_another_store_is_gone(served, serve):
    other = serve().client
    other.cohort = served.client.cohort
    for client in (other, served.client):
        client.post("ann", RISKY)
    with pytest.raises(GoneError, match="never had it") as gone:
        served.client.alerts(other.alerts().next)
    assert served.client.alerts(gone.value.restart).alerts == served.client.alerts().alerts


@pytest.mark.parametrize(
    ("path", "query", "status", "start"),
    [
        ("rankings/absent", {}, 404, "detector: this server runs only tiny, "),
        ("rankings/tiny", {"limit": 0}, 422, "limit: "),
        ("rankings/tiny", {"cursor": "名"}, 422, "cursor: "),
        ("alerts", {"cursor": "abcd"}, 422, "cursor: "),
        ("alerts", {"cohort": "a:b"}, 422, "cohort: "),
        ("users/bob", {}, 404, "user: "),
        ("users/%ff", {}, 422, "user: percent-encode"),
        ("users/ann/decisions", {"detector": "absent"}, 404, "detector: "),
        ("users/ann/decisions/1/attributions", {}, 422, "detector: name one of tiny, "),
        ("users/ann/decisions/1/attributions", {"detector": "absent"}, 404, "detector: "),
        ("users/ann/decisions/2/attributions", {"detector": "tiny"}, 404, "seq: "),
        ("nothing", {}, 404, "Not Found. The routes are listed at /docs."),
        ("posts", {}, 405, "Method Not Allowed"),
    ],
)
def test_a_wrong_question_gets_a_problem_that_names_the_field(served, path, query, status, start):
    served.client.post("ann", "")
    reply = served.http.get(f"/v1/{path}", params={"cohort": served.client.cohort} | query)
    assert (reply.status_code, reply.json()["detail"][: len(start)]) == (status, start)


def test_a_cursor_works_only_for_its_own_listing(served):
    served.client.send({"user": user, "text": ""} for user in "ab")
    cursor = next(pages(served, "/v1/rankings/tiny", limit=1))["next"]
    query = {"cohort": served.client.cohort, "cursor": cursor}
    assert served.http.get("/v1/rankings/tiny:ig", params=query).status_code == 422


def test_attributions_explain_the_set_of_that_moment_under_every_selection(
    serve, open_store, named, detector
):
    client = serve(
        [named(name, name) for name in selections_for(detector.model)], open_store()
    ).client
    texts = ["", "rain", "bread", "music", RISKY, "garden", "train", "coffee"]
    decisions = client.send({"user": "a", "text": t, "id": n} for n, t in enumerate(texts, 1))
    sets = {}
    for decision in (each for each in decisions if each.seq == 6):
        found = client.attributions("a", 6, decision.detector)
        shares = [post.attribution for post in found.posts]
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) == pytest.approx(found.logit - found.baseline_logit, abs=0.05)
        assert found.score == decision.score == pytest.approx(1 / (1 + math.exp(-found.logit)))
        assert all((p.id, p.text) == (str(p.seq), texts[p.seq - 1]) for p in found.posts)
        sets[decision.detector] = [post.seq for post in found.posts]
    assert sets.pop("single") == [6]
    assert sorted(sets["recent"]) == [3, 4, 5, 6]
    assert {(seqs[0], len(seqs)) for seqs in sets.values()} == {(5, 4)}
    blank = client.attributions("a", 1, "recent")
    assert (blank.score, blank.posts) == (0, [])


def test_under_a_gate_the_riskiest_posts_are_kept_and_explained(serve, open_store, named, detector):
    recipe = Recipe.named(encoder=str(detector.model.encoder.folder), k=4, epochs=1)
    model = train(tiny.corpus(), recipe, device=detector.model.device, cache=None)
    texts = [*CALM_WORDS, "coffee " * 600 + "crying " * 600]
    client = serve([named("gated", "riskiest", model)], open_store()).client
    for text in texts:
        client.post("ann", text)
    risks = model.risks(read(model, texts, screens=False))
    riskiest = sorted(range(1, 10), key=lambda seq: risks[seq - 1])[-4:]
    found = client.attributions("ann", 9)
    assert {post.seq for post in found.posts} == set(riskiest)
    total = sum(post.attribution for post in found.posts)
    assert total == pytest.approx(found.logit - found.baseline_logit, abs=0.05)


def test_an_erased_user_starts_again_with_their_ids_free(served):
    client = served.client
    client.post("ann", RISKY, id="1")
    client.erase_user("ann")
    client.erase_user("ann")
    with pytest.raises(NotFoundError):
        client.decisions("ann")
    assert list(client.ranking("tiny")) == client.alerts().alerts == []
    assert {(each.seq, each.decision) for each in client.post("ann", CALM, id="1")} == {(1, 0)}


@pytest.mark.parametrize("whole_cohort", [False, True])
def test_erasure_leaves_no_trace_in_keys_or_files(
    serve, open_store, whole_cohort, tmp_path, request
):
    store = open_store()

    def traces():
        if isinstance(store, SqliteStore):
            held = b"".join(path.read_bytes() for path in (tmp_path / "data").iterdir())
        else:
            with redis.Redis.from_url(request.getfixturevalue("redis_url")) as client:
                client.config_set("rdbcompression", "no")
                held = b"".join(key + client.dump(key) for key in client.scan_iter())
        marks = ("their-name", "their-text", "their-title", "their-id", "bystander")
        return [mark for mark in marks if mark.encode() in held]

    client = serve(store=store).client
    client.post("bystander", RISKY)
    for n in range(6):
        client.post("their-name", f"{RISKY} their-text", title="their-title", id=f"their-id{n}")
    assert len(traces()) == 5
    assert len(client.alerts().alerts) == 2
    if whole_cohort:
        client.erase_cohort()
    else:
        client.erase_user("their-name")
    assert traces() == ([] if whole_cohort else ["bystander"])
