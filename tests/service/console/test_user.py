"""A user's page: the chart, explanations, and reviews."""

import pytest
from playwright.sync_api import expect

from tests.tiny import CALM, RISKY


@pytest.fixture
def alerted(serve):
    """Ann has one open alert."""
    served = serve()
    texts = [CALM, "football music", RISKY, "hopeless crying", "empty worthless"]
    served.client.send({"user": "ann", "text": t, "id": f"p{n}"} for n, t in enumerate(texts, 1))
    [served.alert] = served.client.alerts_of("ann")
    return served


def write_review(page, note):
    page.get_by_label("Your name").fill("Mo")
    page.get_by_label("Note").fill(note)


def review_of(served):
    review = served.client.alerts_of("ann")[0].review
    return review and (review.outcome, review.reviewer, review.note, review.seq)


def explains(page, seq):
    expect(page.locator(".explanation h2")).to_have_text(f"Behind the decision at post {seq:,}")


def test_it_opens_on_the_alert_with_its_posts_ordered_and_shaded(console, alerted):
    page = console.open(alerted, "user", user="ann")
    explains(page, alerted.alert.seq)
    posts = alerted.client.attributions("ann", alerted.alert.seq).posts
    expect(page.locator(".attributed .text")).to_have_text([post.text for post in posts])
    shades = page.locator(".attributed li").evaluate_all(
        "(items) => items.map((item) => getComputedStyle(item).backgroundColor)"
    )
    assert shades[0] != shades[-1]
    expect(page.locator(".chart :is(.alert, .threshold)")).to_have_count(2)

    page.locator(".chart .dot").first.click()
    explains(page, 1)
    page.keyboard.press("ArrowRight")
    explains(page, 2)
    page.wait_for_url("**seq=2")
    page.reload()
    explains(page, 2)
    console.button("Present score").click()
    expect(page.locator(".explanation h2")).to_have_text("Behind the present score")


def test_the_chart_takes_ten_thousand_decisions(console, serve):
    served = serve()
    served.client.post("ann", CALM)
    # A post with no text is the quickest way to a decision.
    served.client.send({"user": "ann", "text": RISKY * (n == 7_000)} for n in range(2, 10_001))
    page = console.open(served, "user", user="ann")
    slider = page.get_by_role("slider")
    expect(slider).to_have_attribute("aria-valuemax", "10000")
    assert page.locator(".chart *").count() < 50

    for key, seq in [("End", 10_000), ("PageDown", 9_500), ("ArrowLeft", 9_499), ("Home", 1)]:
        slider.press(key)
        expect(slider).to_have_attribute("aria-valuenow", str(seq))
    page.get_by_role("spinbutton").fill("7000")
    page.keyboard.press("Enter")
    explains(page, 7_000)
    console.button("100").click()
    expect(page.locator(".chart .dot")).to_have_count(100)
    console.button("Older").click()
    expect(page.locator(".posts li").first).to_contain_text("Post 9,990")

    served.client.post("ann", CALM)
    console.refresh()
    expect(slider).to_have_attribute("aria-valuemax", "10001")
    expect(slider).to_have_attribute("aria-valuenow", "7000")


def test_deleted_text_and_an_erased_user_leave_the_page(console, alerted):
    page = console.open(alerted, "user", user="ann", detector="tiny", seq=3)
    expect(page.get_by_text(RISKY)).to_have_count(2)
    alerted.client.delete("ann", "p3")
    console.refresh()
    expect(page.get_by_text("This text was erased.")).to_have_count(2)
    expect(page.get_by_text(RISKY)).to_have_count(0)
    console.button("Show 1 new post").click()
    expect(page.locator(".posts li").first).to_contain_text("A post was deleted.")

    console.expects(404)
    alerted.client.erase_user("ann")
    console.refresh()
    expect(page.get_by_text("no such user")).to_be_visible()
    expect(page.locator(".text")).to_have_count(0)


def test_a_detector_with_no_decisions_explains_the_present_score(console, serve, named):
    serve().client.post("ann", RISKY)
    serve.stop()
    served = serve([named("tiny"), named("later")])
    served.engine.rescore("default", ["ann"]).result()
    page = console.open(served, "user", user="ann")
    page.get_by_role("button", name="later").click()
    expect(page.get_by_text("has made no decision")).to_be_visible()
    expect(page.locator(".attributed li")).to_contain_text([RISKY])
    expect(page.locator(".attributed .badge")).to_have_text("Spent")


def test_an_alert_is_confirmed_by_keyboard_and_then_amended(console, alerted):
    page = console.open(alerted, "user", user="ann")
    explains(page, alerted.alert.seq)
    page.get_by_label("Note").fill("<b>Wrote to her</b>")
    page.keyboard.press("Tab")
    page.keyboard.type("Mo\n")  # Enter here decides nothing.
    page.keyboard.press("Tab")
    assert review_of(alerted) is None
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_contain_text("Confirmed by Mo<b>Wrote to her</b>")
    expect(page.get_by_role("heading", name="Alert at post")).to_be_focused()
    expect(page.locator("#open-count")).to_be_hidden()
    assert review_of(alerted) == ("confirmed", "Mo", "<b>Wrote to her</b>", 5)

    console.button("Amend").click()
    page.get_by_label("Note").fill("A song lyric")
    console.button("Dismiss").click()
    expect(page.locator(".verdict")).to_contain_text("Dismissed by Mo")
    assert review_of(alerted) == ("dismissed", "Mo", "A song lyric", 5)


def test_a_review_waits_for_posts_that_came_while_it_was_written(console, alerted):
    console.expects(409)
    page = console.open(alerted, "user", user="ann")
    expect(page.locator(".posts li")).to_have_count(5)
    write_review(page, "Half a no")
    alerted.client.post("ann", "bread holiday")
    console.refresh()
    expect(console.button("Show 1 new post")).to_be_visible()
    page.keyboard.type("te")

    console.button("Dismiss").dblclick()
    expect(page.locator(".problem")).to_contain_text("has posted since")
    expect(page.locator(".posts li").first).to_contain_text("Newbread holiday")
    assert review_of(alerted) is None
    console.button("Dismiss").click()
    expect(page.locator(".verdict")).to_be_visible()
    assert review_of(alerted) == ("dismissed", "Mo", "Half a note", 6)


def test_another_persons_review_is_replaced_only_on_request(console, alerted):
    console.expects(409)
    page = console.open(alerted, "user", user="ann")
    write_review(page, "Mine")
    page.get_by_role("link", name="Ranking").click()
    page.get_by_role("link", name="ann").click()
    expect(page.get_by_label("Note")).to_have_value("Mine")
    page.get_by_label("Your name").fill("Mo")
    alerted.client.review(alerted.alert, "dismissed", reviewer="Jo")
    console.refresh()
    expect(page.locator(".verdict")).to_contain_text("Dismissed by Jo")

    console.button("Confirm").click()
    expect(page.locator(".problem")).to_contain_text("Jo has already dismissed")
    assert review_of(alerted) == ("dismissed", "Jo", "", 5)
    console.button("Amend it with mine").click()
    expect(page.locator(".verdict")).to_contain_text("Confirmed by Mo")
    assert review_of(alerted) == ("confirmed", "Mo", "Mine", 5)
