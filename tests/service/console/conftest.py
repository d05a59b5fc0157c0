import os
import re
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import servers

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
_REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) => console.error(event.violatedDirective))
"""


# Not for the session: Playwright holds an event loop, and later tests start their own.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    expect.set_options(timeout=servers.DEADLINE * 1000)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        window = launched.new_context(locale="en-GB")
        window.new_page()  # It keeps the window open: a new tab is far quicker than a new window.
        yield window


class Console:
    """A tab. Any error in it fails the test, but for the failed requests that it `expects`."""

    def __init__(self, page):
        self.page, self.errors, self._expected = page, [], []
        page.set_default_timeout(servers.DEADLINE * 1000)
        page.add_init_script(_REPORT_VIOLATIONS)
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("console", self._logged)

    def _logged(self, message):
        expected = any(re.match(pattern, message.text) for pattern in self._expected)
        if message.type == "error" and not expected:
            self.errors.append(message.text)

    def expects(self, *failures):
        self._expected += [f"Failed to load resource: .*{failure}" for failure in failures]

    def open(self, served, place="", **settings):
        self.page.goto(f"{served.url}/#/{place}?{urlencode(settings)}")
        return self.page

    def refresh(self):
        """Poll now, as on coming back to the tab."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)


@pytest.fixture
def console(browser, serve):
    """It asks for `serve` so that the tab closes before the server does."""
    with browser.new_page() as page:
        tab = Console(page)
        yield tab
        errors = list(tab.errors)
    assert not errors
