// A user's alerts under one detector, newest first, each with its review.

import { button, el, fill, keyed, say } from "./dom.js";
import * as format from "./format.js";
import { reviewForm } from "./review-form.js";
import { href } from "./route.js";
import { may } from "./server.js";

const OUTCOMES = { confirmed: "Confirmed", dismissed: "Dismissed" };

export function alertList(who, posts, onChoose) {
  const cards = el("div", { class: "stack" });
  const none = el(
    "section",
    { class: "card stack tight", hidden: true },
    el("h2", {}, "No alert"),
    el("p", { class: "quiet" }, "This detector has raised none for this user."),
  );
  const list = keyed(
    cards,
    (alert) => alert.id,
    (alert) => card(who, posts, alert, onChoose),
  );
  let open = false;

  function show(alerts) {
    list(alerts.toReversed());
    none.hidden = alerts.length > 0;
    open = alerts.some((alert) => !alert.review);
  }
  return {
    node: el("div", { class: "alerts" }, cards, none),
    show,
    awaitsReview: () => open && may("review"),
  };
}

function card(who, posts, alert, onChoose) {
  const title = el("h2", { tabindex: -1 }, `Alert at post ${format.whole(alert.seq)}`);
  const [state, verdict] = [
    el("span", { role: "status" }),
    el("div", { class: "stack tight verdict" }),
  ];
  const form =
    may("review") &&
    reviewForm(who, posts, alert, (reviewed) => {
      update(reviewed);
      title.focus();
    });
  const afterwards = el(
    "div",
    { class: "row" },
    form &&
      button("Amend", () => {
        form.amend(alert.review);
        update(alert);
      }),
    el("a", { href: href({ page: "alerts", cohort: who.cohort }) }, "Back to open alerts"),
  );
  const unable = el("p", { class: "quiet" }, "This key may read alerts, but not review them.");
  const node = el(
    "section",
    { class: "card stack tight" },
    el("header", { class: "spread" }, title, state),
    el(
      "p",
      { class: "meta" },
      `Score ${format.score(alert.score)} · ${format.moment(alert.time)} · `,
      button("Explain", () => onChoose(alert.seq), { class: "link" }),
    ),
    verdict,
    form ? form.node : unable,
    afterwards,
  );
  let onShow;

  function update(latest) {
    const { review } = (alert = latest);
    say(state, review ? OUTCOMES[review.outcome] : "Open");
    state.className = `badge ${review?.outcome ?? "open"}`;
    node.classList.toggle("urgent", !review);
    [verdict.hidden, unable.hidden] = [!review, Boolean(review)];
    if (review && review.time !== onShow) fill(verdict, ...reviewText(review));
    onShow = review?.time;
    // Someone else's review must not take away a form that is being filled in.
    const writing = Boolean(form) && (!review || form.inUse());
    if (form) form.node.hidden = !writing;
    afterwards.hidden = !review || writing;
  }
  return { node, update };
}

function reviewText({ outcome, reviewer, note, time, seq }) {
  return [
    el("p", {}, `${OUTCOMES[outcome]} by `, el("strong", {}, el("bdi", {}, reviewer))),
    note && el("p", { class: "text", dir: "auto" }, note),
    el("p", { class: "meta" }, `${format.moment(time)} · covers up to post ${format.whole(seq)}`),
  ];
}
