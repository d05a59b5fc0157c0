// The posts behind a score, ordered and shaded by their attributions.

import { button, el, fill, say } from "./dom.js";
import * as format from "./format.js";
import { postText, tag } from "./post-text.js";

const SETTLE_MS = 120; // A held arrow key asks only for the decision that it stops at.
const SPENT =
  "History, or already reviewed: it counts in the score, but cannot raise an alert alone.";

export function explanation(who, detector, signal) {
  const [title, figures] = [el("h2", {}, "Posts behind the score"), el("p", { class: "quiet" })];
  const body = el("div", { class: "stack tight" }, el("p", { class: "empty" }, "Loading…"));
  const node = el(
    "section",
    { class: "card stack tight explanation" },
    el("header", { class: "spread" }, title, figures),
    body,
  );
  let wanted, asking, timer, onShow;

  /** With no decision, the present score. A new `userSeq` may have erased a post of any set. */
  function show(decision, userSeq) {
    const question = `${decision?.seq} ${userSeq}`;
    if (question === wanted) return;
    wanted = question;
    asking?.abort();
    clearTimeout(timer);
    node.ariaBusy = true;
    timer = setTimeout(() => load(decision), asking ? SETTLE_MS : 0);
  }

  async function load(decision) {
    asking?.abort();
    const run = AbortSignal.any([signal, (asking = new AbortController()).signal]);
    const path = decision ? ["decisions", decision.seq, "attributions"] : ["attributions"];
    try {
      const found = await who.get(path, { detector }, run);
      const threshold = decision ? `, threshold ${format.score(decision.threshold)}` : "";
      say(figures, `Score ${format.score(found.score)}${threshold}`);
      const answer = JSON.stringify(found.posts);
      if (answer !== onShow) fill(body, ...contents(found.posts));
      onShow = answer;
    } catch (error) {
      if (run.aborted) return;
      onShow = null;
      say(figures, "");
      const retry = el(
        "div",
        { class: "row" },
        button("Try again", () => load(decision)),
      );
      fill(
        body,
        el("p", { class: "problem", role: "alert" }, `No explanation. ${error.message}`),
        retry,
      );
    }
    say(
      title,
      decision
        ? `Behind the decision at post ${format.whole(decision.seq)}`
        : "Behind the present score",
    );
    node.ariaBusy = false;
  }
  return { node, show };
}

function contents(posts) {
  if (!posts.length)
    return [
      el(
        "p",
        { class: "empty" },
        "The detector kept no post here: none had text that it found relevant.",
      ),
    ];
  // A floor on the scale keeps a set of trifles pale.
  const scale = Math.max(1, ...posts.map((post) => Math.abs(post.attribution)));
  return [
    el("ol", { class: "attributed" }, ...posts.map((post) => item(post, scale))),
    el(
      "p",
      { class: "quiet small" },
      "Each figure is what a post adds to the score's log-odds, by Integrated Gradients. ",
      "Orange raises the score and blue lowers it. Posts that the detector did not keep are left out.",
    ),
    posts.some((post) => post.spent) && el("p", { class: "quiet small" }, tag("Spent"), " ", SPENT),
  ];
}

function item({ seq, date, text, attribution, spent, erased }, scale) {
  const node = el(
    "li",
    { class: attribution < 0 ? "lowers" : "raises" },
    el("span", { class: "share" }, format.signed(attribution)),
    el(
      "div",
      {},
      postText(text, erased),
      el(
        "p",
        { class: "meta" },
        `Post ${format.whole(seq)}`,
        date && ` · ${format.day(date)}`,
        " ",
        spent && tag("Spent"),
      ),
    ),
  );
  node.style.setProperty("--share", Math.abs(attribution) / scale);
  return node;
}
