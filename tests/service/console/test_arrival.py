"""A first visit: the samples, the box to type in, the key, and what may stand in the way."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from earlyrisk.model.corpus import Post
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.http.app import create_app
from earlyrisk.service.http.guard import Keys
from earlyrisk.service.http.server import in_background
from earlyrisk.service.schema import Cohort
from earlyrisk.service.stores.sqlite import SqliteStore
from tests.tiny import CALM, RISKY


@pytest.fixture
def keyed(named, tmp_path):
    keys = Keys("admin-key", ingest="ingest-key", read="read-key", review="review-key")
    with (
        Engine([named("tiny")], SqliteStore(tmp_path / "keyed")) as engine,
        in_background(create_app(engine, keys)) as url,
    ):
        yield SimpleNamespace(url=url, engine=engine)


def give_key(page, key):
    page.get_by_label("Key").fill(key)
    page.keyboard.press("Enter")


def test_an_empty_server_streams_the_samples_and_clears_them(console, serve):
    served = serve()
    page = console.open(served)
    expect(page.get_by_role("heading", name="No posts yet")).to_be_visible()
    expect(page.get_by_text("A screening aid, not a diagnosis.")).to_be_visible()

    console.button("Stream the sample users").click()
    expect(page.locator(".notice:visible")).to_contain_text("model-written")
    expect(page.locator("tbody tr")).to_have_count(8)
    expect(page.locator("tbody .seq").first).not_to_have_text("1")
    assert served.client.cohorts() == [Cohort("console-samples", 8)]

    console.button("Clear the samples").click()
    expect(page.get_by_role("heading", name="No posts yet")).to_be_visible()
    assert served.client.cohorts() == []


def test_typed_posts_move_the_score_in_a_cohort_of_their_own(console, serve):
    served = serve()
    page = console.open(served)
    page.get_by_label("Type a post").fill(CALM)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="No alert")).to_be_visible()
    for count in (2, 3, 4):
        page.keyboard.insert_text(RISKY)
        page.keyboard.press("Enter")
        expect(page.locator(".posts li")).to_have_count(count)
    expect(page.get_by_role("heading", name="Alert at post")).to_be_visible()
    expect(page.locator(".attributed li").first).to_contain_text(RISKY)
    assert served.client.cohorts() == [Cohort("console-typed", 1)]


def test_it_asks_for_the_key_and_keeps_it_only_for_the_tab(keyed, console):
    console.expects(401)
    asked = []
    console.page.on("request", lambda request: asked.append(request.url))
    page = console.open(keyed)
    for key, problem in [("名前", "ASCII"), ("wrong", "refused"), ("ingest-key", "only send")]:
        give_key(page, key)
        expect(page.locator(".problem")).to_contain_text(problem)
    give_key(page, "admin-key")
    expect(console.button("Stream the sample users")).to_be_visible()
    page.reload()
    expect(console.button("Stream the sample users")).to_be_visible()
    assert page.evaluate("[localStorage.length, document.cookie]") == [0, ""]
    assert not [url for url in [*asked, page.url] if "admin-key" in url]

    console.button("Forget key").click()
    expect(page.get_by_label("Key")).to_be_focused()
    assert page.evaluate("sessionStorage.length") == 0


@pytest.mark.parametrize(("key", "reviews"), [("read-key", False), ("review-key", True)])
def test_it_offers_only_what_the_key_may_do(keyed, console, key, reviews):
    keyed.engine.submit("console-typed", [("ann", Post(RISKY))]).result()
    console.expects(401)
    page = console.open(keyed, "user", cohort="console-typed", user="ann")
    give_key(page, key)
    expect(page.get_by_role("heading", name="Alert at post 1")).to_be_visible()
    expect(console.button("Confirm")).to_have_count(int(reviews))
    expect(console.button("Clear all typed posts")).to_have_count(0)
    expect(page.get_by_label("Type a post")).to_have_count(0)
    expect(page.get_by_role("link", name="Try it")).to_have_count(0)


def test_it_says_when_the_server_is_down_and_recovers(console, serve):
    served = serve()
    served.client.post("ann", CALM)
    page = console.open(served)
    expect(page.get_by_role("link", name="ann")).to_be_visible()

    console.expects("ERR_FAILED")
    page.route("**/v1/**", lambda route: route.abort())
    console.refresh()
    expect(page.locator("#trouble")).to_contain_text("The server does not answer.")
    expect(page.get_by_role("link", name="ann")).to_be_visible()
    page.unroute_all(behavior="wait")
    console.refresh()
    expect(page.locator("#trouble")).to_be_empty()


def test_it_works_under_a_proxys_prefix(console, serve):
    served = serve()
    served.client.post("ann", RISKY)
    app = create_app(served.engine)

    async def proxy(scope, receive, send):
        if scope["type"] == "http":
            inside = scope["raw_path"].startswith(b"/risk/")
            scope["raw_path"] = scope["raw_path"].removeprefix(b"/risk") if inside else b"/none"
        await app(scope, receive, send)

    with in_background(proxy) as url:
        page = console.open(SimpleNamespace(url=f"{url}/risk"))
        page.get_by_role("link", name="ann").click()
        expect(page.locator(".attributed li")).to_contain_text(RISKY)
        page.close()
