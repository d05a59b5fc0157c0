from playwright.sync_api import expect

from earlyrisk.service.client import Client
from tests.tiny import CALM, RISKY


def names(page):
    return page.locator("tbody .name")


def test_the_ranking_pages_filters_and_searches(console, serve):
    served = serve()
    served.client.send([{"user": f"calm {n:02}", "text": CALM} for n in range(30)])
    served.client.send([{"user": user, "text": RISKY} for user in ("Ann Lee", "Bo")])
    served.client.review(served.client.alerts_of("Bo")[0], "dismissed", reviewer="mod")
    page = console.open(served)
    expect(names(page)).to_have_count(25)
    expect(names(page).first).to_have_text("Ann Lee")

    console.button("Next").click()
    expect(page.get_by_text("Showing 26\N{EN DASH}32.")).to_be_visible()
    names(page).last.click()
    expect(page.get_by_role("heading", name="No alert")).to_be_visible()
    page.go_back()
    expect(names(page)).to_have_count(7)
    console.button("Previous").click()
    expect(names(page)).to_have_count(25)

    console.button("Ever alerted").click()
    expect(page.locator("tbody .state")).to_have_text(["Open", "Reviewed"])
    console.button("Open").click()
    expect(names(page)).to_have_text(["Ann Lee"])
    page.get_by_label("Search by name").fill("calm")
    expect(page.get_by_text("No name here")).to_be_visible()
    console.button("Everyone").click()
    page.get_by_label("Search by name").fill("lee")
    expect(names(page)).to_have_text(["Ann Lee"])


def test_a_search_says_when_it_ranks_only_some_matches(console, serve, monkeypatch):
    monkeypatch.setattr("earlyrisk.service.engine.names.MOST_FOUND", 2)
    served = serve()
    served.client.send({"user": f"ann {n}", "text": CALM} for n in range(3))
    page = console.open(served, "ranking", search="ann")
    expect(page.get_by_text("only some are ranked")).to_be_visible()


def test_rows_stay_put_under_the_pointer_and_the_focus(console, serve):
    served = serve()
    served.client.post("calm", CALM)
    page = console.open(served)
    names(page).hover()
    served.client.post("risky", RISKY)
    console.refresh()
    expect(console.button("The list has changed. Update it")).to_be_visible()
    expect(names(page)).to_have_text(["calm"])

    page.mouse.move(0, 0)
    console.refresh()
    expect(names(page)).to_have_text(["risky", "calm"])

    page.get_by_role("link", name="calm").focus()
    served.client.post("another", RISKY)
    console.refresh()
    expect(console.button("The list has changed. Update it")).to_be_visible()
    expect(page.get_by_role("link", name="calm")).to_be_focused()
    console.button("The list has changed. Update it").press("Enter")
    expect(names(page)).to_have_count(3)


def test_open_alerts_of_every_detector_are_in_one_list_for_each_cohort(console, serve, named):
    served = serve([named("one"), named("two:ig", "ig")])
    served.client.post("calm", CALM)
    with Client(served.url, cohort="forum") as forum:
        forum.post("ann", RISKY)
    page = console.open(served, "alerts")
    expect(page.get_by_text("No alert in this cohort")).to_be_visible()
    page.get_by_label("Cohort").select_option("forum")
    expect(page.locator("tbody .lead")).to_have_text(["one", "two:ig"])
    expect(page.get_by_role("link", name="Open alerts 2")).to_be_visible()
    names(page).last.click()
    expect(page.get_by_role("button", name="two:ig", pressed=True)).to_be_visible()


def test_any_name_and_any_post_are_shown_as_text(console, serve):
    served = serve()
    users = ["a/b", "<img src=x onerror=alert(1)>", "名前", "%", "%2e%2e", "a&user=b+c #?"]
    text = f"<script>alert(1)</script><img src=x> {RISKY}"
    served.client.send([{"user": user, "text": text, "id": user} for user in users])
    page = console.open(served)
    for user in users:
        page.get_by_role("link", name=user, exact=True).click()
        expect(page.locator("h1")).to_have_text(user)
        expect(page.locator(".text")).to_have_text([text, text])
        expect(page.locator("main img, main script")).to_have_count(0)
        assert page.title() == "User · earlyrisk"
        assert page.url.startswith(f"{served.url}/#")
        page.go_back()


def test_pages_fit_a_phone_and_follow_dark_mode(console, serve):
    served = serve()
    served.client.post("w" * 256, f"{RISKY} {'x' * 2_000}")
    console.page.set_viewport_size({"width": 320, "height": 640})
    console.page.emulate_media(color_scheme="dark")
    for place, last in [("try", ".pair"), ("ranking", "td"), ("alerts", "td"), ("user", "li")]:
        page = console.open(served, place, user="w" * 256)
        expect(page.locator(f"main {last}").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320, place
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")


def test_alerts_that_a_change_of_model_leaves_out_are_not_passed_over_in_silence(
    console, serve, named
):
    serve().client.post("ann", RISKY)
    page = console.open(serve([named("tiny", "single")]))
    for place in ("Open alerts", "Ranking"):
        page.get_by_role("link", name=place).click()
        expect(page.get_by_role("heading", name=place)).to_be_visible()
        expect(page.get_by_text("with any open alerts: 1.")).to_be_visible()
