import csv
import io
from collections import Counter
from html.parser import HTMLParser
from urllib.parse import unquote

import numpy as np
import pytest

from earlyrisk.model.evaluation import charts
from earlyrisk.model.evaluation.bootstrap import bootstrap
from earlyrisk.model.evaluation.report import write_report
from earlyrisk.model.evaluation.runs import gather_runs

LABELS = {"secret-a": 1, "secret-b": 1, "secret-c": 0, "secret-absent": 0}
ODD_NAMES = ["=1+1", '<script>"a"&b</script>', r"[名_前] $\x{50%}$"]


def run(**scores):
    entries = [
        (0, "", f"secret-{user}", seq, score, int(score >= 0.9))
        for user, history in scores.items()
        for seq, score in enumerate(history, 1)
    ]
    return gather_runs(entries, "test", "item")[""]


GOOD = run(a=[0.2, 0.3, 0.95], b=[0.6, 0.7], c=[0.1, 0.4])


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts, self.downloads = Counter(), [], [], {}
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes += attributes
        if name := dict(attributes).get("download"):
            self.downloads[name] = unquote(dict(attributes)["href"].partition(",")[2])

    def handle_data(self, text):
        self.texts.append(text)

    def rows(self, name):
        return list(csv.DictReader(io.StringIO(self.downloads[name])))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    silent = dict.fromkeys(ODD_NAMES, run(a=[0.1], b=[0.1], c=[0.1]))
    write_report(path, {"good": GOOD} | silent, LABELS)
    return Page(path)


def test_the_page_needs_no_network_or_script(page):
    links = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    assert all(link.startswith(("#", "data:")) for link in links)
    assert (page.tags["script"], page.tags["link"], page.tags["figure"]) == (0, 0, 10)


def test_charts_share_no_ids(page):
    ids = [value for name, value in page.attributes if name == "id"]
    assert len(ids) == len(set(ids))


def test_the_page_names_no_user(page):
    assert "secret" not in page.source


def test_the_csv_tables_hold_unrounded_figures(page):
    good, silent, *_ = page.rows("decision-based.csv")
    assert (float(good["F1"]), float(good["latencyTP"]), silent["P"]) == (2 / 3, 3, "")
    ranking = page.rows("ranking-based.csv")[0]
    assert (len(ranking), float(ranking["P@10 after 100 writings"])) == (13, 0.2)


def test_the_latex_tables_follow_the_overview_papers(page):
    row = r"{good} & 1.000 & 0.500 & 0.667 & 0.280 & 0.250 & 3.0 & 0.992 & 0.661 \\"
    assert row in page.downloads["decision-based.tex"].splitlines()
    assert r" & \multicolumn{3}{c}{1 writing} & " in page.downloads["ranking-based.tex"]


def test_run_names_stay_text(page):
    assert set(ODD_NAMES) <= set(page.texts)
    assert [row["run"] for row in page.rows("decision-based.csv")[1:]] == ["'=1+1", *ODD_NAMES[1:]]
    assert r"{[名\_前] \$\textbackslash{}x\{50\%\}\$} & " in page.downloads["decision-based.tex"]


def test_the_charts_are_drawn_from_the_runs_scores_and_alerts(tmp_path, monkeypatch):
    drawn = {}
    for chart in ("threshold_chart", "delay_chart"):
        monkeypatch.setattr(charts, chart, lambda key, *data, **_: drawn.update({key: data}))
    write_report(tmp_path / "report.html", {"good": GOOD}, LABELS)
    thresholds, (f1,) = drawn["f1"]
    assert np.interp([0.05, 0.5, 0.8, 0.99], thresholds, f1) == pytest.approx([0.8, 1, 2 / 3, 0])
    assert [drawn[key][0][0].tolist() for key in ("positives", "controls")] == [[3], []]


def test_controls_alone_with_one_unbounded_score_give_the_same_page_twice(tmp_path):
    paths = tmp_path / "first.html", tmp_path / "second.html"
    for path in paths:
        write_report(path, {"flat": run(c=[-3.0])}, {"secret-c": 0})
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert Page(paths[0]).tags["figure"] == 9


def test_a_bootstrap_interval_has_the_binomial_width():
    intervals = bootstrap(np.tile([1, 0], 200), np.ones(400), ["recall", "precision"])
    assert intervals["recall"] == pytest.approx((0.5 - 0.049, 0.5 + 0.049), abs=0.006)
    assert intervals["precision"] == (1, 1)


def test_a_measure_that_is_never_defined_has_no_interval():
    assert bootstrap([0, 0], [1, 0], ["speed"]) == {"speed": None}
