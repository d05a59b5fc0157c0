// One detector's view of a user: the chart, and the explanation of the chosen decision.

import { chart } from "./chart.js";
import { el, say } from "./dom.js";
import { explanation } from "./explanation.js";
import * as format from "./format.js";
import { note } from "./route.js";

const PAGE_SIZE = 2_000;

/** It starts at the decision `asked` for, else at the open alert's, else at the present score. */
export function evidence(who, detector, asked, signal) {
  const plot = chart(choose);
  const why = explanation(who, detector, signal);
  const standingNow = el("p", { class: "quiet" });
  let [decisions, loadedTo, lastCursor] = [[], 0, null];
  let chosen; // A `seq`, or null for the present score.
  let noting;

  function choose(seq) {
    chosen = decisions.some((decision) => decision.seq === seq) ? seq : null;
    show();
    // Browsers limit how often the address may change, and a held key goes past that.
    clearTimeout(noting);
    noting = setTimeout(() => signal.aborted || note({ detector, seq: chosen }), 200);
  }

  function show() {
    plot.select(chosen);
    why.show(
      decisions.find((decision) => decision.seq === chosen),
      loadedTo,
    );
  }

  /** Decisions never change, so only the last page is fetched again. */
  async function load(userSeq, run) {
    if (userSeq < loadedTo) [decisions, lastCursor] = [[], null]; // Erased, and back.
    let cursor = lastCursor;
    do {
      const page = await who.get(["decisions"], { detector, cursor, limit: PAGE_SIZE }, run);
      const known = decisions.at(-1)?.seq ?? 0;
      decisions = decisions.concat(page.decisions.filter((decision) => decision.seq > known));
      [lastCursor, cursor] = [cursor, page.next];
    } while (cursor);
    loadedTo = userSeq;
  }

  async function update(userSeq, standing, alerts, startAtAlert, run) {
    const rank = standing?.rank ? `, rank ${format.whole(standing.rank)}` : "";
    say(standingNow, standing ? `Now ${format.score(standing.score)}${rank}` : "");
    if (userSeq !== loadedTo) await load(userSeq, run);
    if (chosen === undefined) {
      const wanted = asked || (startAtAlert && alerts.find((alert) => !alert.review)?.seq);
      chosen = decisions.find((decision) => decision.seq === wanted)?.seq ?? null;
    }
    plot.show(decisions, alerts);
    show();
  }

  const node = el(
    "div",
    { class: "stack" },
    el(
      "section",
      { class: "card stack tight" },
      el("header", { class: "spread" }, el("h2", {}, "Score over time"), standingNow),
      plot.node,
    ),
    why.node,
  );
  return { node, update, choose };
}
