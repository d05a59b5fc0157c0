// Ranked users. While the pointer or the focus is on a row, figures change but no row moves.

import { button, el, keyed, say } from "./dom.js";
import * as format from "./format.js";
import { href } from "./route.js";

const keyOf = ({ detector, user }) => JSON.stringify([detector, user]);

/** `lead` is the first column: its `title`, and the `text` for a user. */
export function userTable(cohort, lead) {
  const body = el("tbody");
  const titles = {
    lead: lead.title,
    name: "User",
    score: "Score",
    seq: "Last post",
    state: "Alert",
  };
  const columns = Object.entries(titles).map(([kind, title]) =>
    el("th", { class: kind, scope: "col" }, title),
  );
  const table = el(
    "table",
    { class: "users", hidden: true },
    el("thead", {}, el("tr", {}, ...columns)),
    body,
  );
  const empty = el("p", { class: "empty", role: "status" }, "Loading…");
  const update = button("The list has changed. Update it", settle, { class: "pill", hidden: true });
  const list = keyed(body, keyOf, (user) => row(cohort, lead, user));
  let [shown, latest, pointed] = [[], [], false];

  function settle() {
    list((shown = latest));
    [table.hidden, empty.hidden] = [!shown.length, shown.length > 0];
    if (document.activeElement === update) body.querySelector("a")?.focus();
    update.hidden = true;
  }

  function show(users, whenEmpty, { force = false } = {}) {
    latest = users;
    say(empty, whenEmpty);
    const inUse = shown.length && (pointed || body.contains(document.activeElement));
    if (force || !inUse || `${shown.map(keyOf)}` === `${users.map(keyOf)}`) return settle();
    const fresh = new Map(users.map((user) => [keyOf(user), user]));
    list((shown = shown.map((user) => fresh.get(keyOf(user)) ?? user)));
    update.hidden = false;
  }

  body.addEventListener("pointermove", () => (pointed = true));
  body.addEventListener("pointerleave", () => (pointed = false));
  return { node: el("div", { class: "card flush" }, update, table, empty), show };
}

function row(cohort, lead, { user, detector }) {
  const [first, seq] = [el("td", { class: "lead" }), el("td", { class: "seq" })];
  const [score, bar, state] = [el("span"), el("span", { class: "bar" }), el("span")];
  const link = el(
    "a",
    { href: href({ page: "user", cohort, user, detector }) },
    el("bdi", {}, user),
  );
  const node = el(
    "tr",
    {},
    first,
    el("th", { class: "name", scope: "row" }, link),
    el("td", { class: "score" }, el("div", {}, score, bar)),
    seq,
    el("td", { class: "state" }, state),
  );

  function update(ranked) {
    say(first, lead.text(ranked));
    say(score, format.score(ranked.score));
    say(seq, format.whole(ranked.seq));
    say(state, ranked.open ? "Open" : ranked.decision ? "Reviewed" : "");
    state.className = ranked.open ? "badge open" : ranked.decision ? "badge" : "";
    bar.style.setProperty("--share", ranked.score);
    bar.classList.toggle("open", ranked.open);
  }
  return { node, update };
}
