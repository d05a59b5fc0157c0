// A detector's live ranking of a cohort, with search, a filter and paging.

import { get } from "./api.js";
import { button, el, enable, enabled, heading, say } from "./dom.js";
import { whole } from "./format.js";
import { live } from "./live.js";
import { note } from "./route.js";
import { detectorNames, openAlerts, openCount } from "./server.js";
import { tabs } from "./tabs.js";
import { trialNotice } from "./trials.js";
import { unrankedNotice } from "./unranked.js";
import { userTable } from "./user-table.js";

const PAGE_SIZE = 25;
const FILTERS = [
  { value: "", label: "Everyone", query: {}, none: "No users in this cohort yet." },
  { value: "open", label: "Open", query: { open: true }, none: "No alert is waiting for review." },
  {
    value: "alerted",
    label: "Ever alerted",
    query: { alerted: true },
    none: "No user has had an alert.",
  },
];

export function rankingPage({ cohort, ...route }, signal) {
  const view = {
    detector: detectorNames().find((name) => name === route.detector) ?? detectorNames()[0],
    show: FILTERS.find(({ value }) => value === route.show)?.value ?? "",
    search: route.search ?? "",
  };
  let cursors = history.state?.cursors ?? [];
  let [following, changed, counts, typing] = [null, true, new Map(), undefined];

  const detectors = tabs("Detector", (detector) => change({ detector }));
  const filters = tabs("Alerts", (show) => change({ show }), "segments");
  const search = el("input", {
    type: "search",
    placeholder: "Search by name",
    "aria-label": "Search by name",
    maxlength: 256,
    autocomplete: "off",
    spellcheck: "false",
    value: view.search,
    input() {
      clearTimeout(typing);
      typing = setTimeout(() => signal.aborted || change({ search: search.value }), 200);
    },
  });
  const unranked = unrankedNotice();
  const table = userTable(cohort, { title: "#", text: ({ place }) => whole(place) });
  const previous = button("Previous", () => enabled(previous) && change({}, cursors.slice(0, -1)));
  const next = button("Next", () => enabled(next) && change({}, [...cursors, following]));
  const position = el("p", { class: "quiet" });

  function change(changes, stack = []) {
    Object.assign(view, changes);
    [cursors, following, changed] = [stack, null, true];
    note({ page: "ranking", cohort, ...view }, { cursors });
    showControls();
    refresh();
  }

  function showControls() {
    detectors.show(
      detectorNames().map((value) => ({ value, count: counts.get(value) })),
      view.detector,
    );
    filters.show(FILTERS, view.show);
    enable(previous, cursors.length > 0);
    enable(next, following !== null);
    previous.hidden = next.hidden = !changed && !cursors.length && !following;
    table.node.ariaBusy = changed;
  }

  const refresh = live(signal, async (signal) => {
    const { detector, search } = view;
    const filter = FILTERS.find(({ value }) => value === view.show);
    const query = { cohort, search, ...filter.query, limit: PAGE_SIZE, cursor: cursors.at(-1) };
    const [page, open] = await Promise.all([
      get(["rankings", detector], query, signal),
      openAlerts(cohort, signal),
    ]).catch((error) => {
      if (error.status === 422 && cursors.length) change({}); // The model changed, and its ranking.
      throw error;
    });
    if (!page.users.length && cursors.length) return change({}, cursors.slice(0, -1));
    const first = cursors.length * PAGE_SIZE + 1;
    const users = page.users.map((user, n) => ({ ...user, detector, place: first + n }));
    table.show(
      users,
      search.trim() ? "No name here has a word that starts like that." : filter.none,
      { force: changed },
    );
    const range = users.length ? `Showing ${whole(first)}–${whole(users.at(-1).place)}.` : "";
    say(
      position,
      page.partial
        ? `${range} Over 1,000 names match, and only some are ranked: type more.`
        : range,
    );
    unranked.show([page]);
    counts = new Map(open.map((each) => [each.detector, openCount([each])]));
    [following, changed] = [page.next, false];
    showControls();
  });

  showControls();
  return el(
    "div",
    { class: "stack" },
    el(
      "header",
      { class: "title" },
      heading("Ranking"),
      el("p", { class: "quiet" }, "Users by their present score, live."),
    ),
    trialNotice(cohort, signal),
    unranked.node,
    detectors.node,
    el("div", { class: "toolbar" }, search, filters.node),
    table.node,
    el("div", { class: "pager" }, position, previous, next),
  );
}
