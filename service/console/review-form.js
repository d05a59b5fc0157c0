// Confirming or dismissing an alert, and what to do when another person or a post came first.

import { request, tabSetting } from "./api.js";
import { button, el, fill } from "./dom.js";
import { refreshAll } from "./live.js";

const lastReviewer = tabSetting("reviewer");
/** Unsent notes by alert. They outlast a change of page, and are never stored. */
const drafts = new Map();

export function reviewForm(who, posts, alert, onDone) {
  const note = el(
    "textarea",
    { rows: 2, maxlength: 10_000, input: () => drafts.set(alert.id, note.value) },
    drafts.get(alert.id),
  );
  const reviewer = el("input", {
    required: true,
    pattern: ".*\\S.*",
    maxlength: 256,
    autocomplete: "off",
    value: lastReviewer.get(),
  });
  const problem = el("div", { class: "problem stack tight", role: "alert" });
  const cancel = button("Cancel", () => finish(alert), { hidden: true });
  // There is no submit button, so Enter in the name field decides nothing.
  const node = el(
    "form",
    { class: "stack tight", submit: (event) => event.preventDefault() },
    el("label", { class: "field" }, "Note", note),
    el("label", { class: "field" }, "Your name", reviewer),
    el(
      "div",
      { class: "row even" },
      button("Confirm", decide("confirmed"), { class: "primary" }),
      button("Dismiss", decide("dismissed")),
      cancel,
    ),
    problem,
    el("p", { class: "quiet small" }, "Either closes it. Fresh posts may raise another."),
  );
  let [amending, sending] = [false, false];

  /** The second click of a double click would go past "this user has posted since" unread. */
  function decide(outcome) {
    return (event) => event.detail > 1 || send(outcome);
  }

  async function send(outcome, amend = amending) {
    if (sending || !node.reportValidity()) return;
    const body = {
      outcome,
      reviewer: reviewer.value.trim(),
      note: note.value,
      seq: posts.seen(),
      amend,
    };
    lastReviewer.set(body.reviewer);
    node.ariaBusy = sending = true;
    try {
      const path = ["users", who.user, "alerts", alert.id, "review"];
      finish(await request("POST", path, { query: { cohort: who.cohort }, body }));
    } catch (error) {
      const failed = ({ message }) => fill(problem, `Not saved. ${message}`);
      if (error.status === 409) await resolve(outcome).catch(failed);
      else failed(error);
    }
    node.ariaBusy = sending = false;
  }

  async function resolve(outcome) {
    alert = (await who.get(["alerts"])).alerts.find(({ id }) => id === alert.id) ?? alert;
    if (!alert.review) {
      await posts.catchUp();
      return fill(
        problem,
        "Not saved: this user has posted since. Read the posts marked New, then decide again.",
      );
    }
    fill(
      problem,
      el(
        "p",
        {},
        "Not saved: ",
        el("bdi", {}, alert.review.reviewer),
        ` has already ${alert.review.outcome} this alert.`,
      ),
      el(
        "div",
        { class: "row" },
        button("Amend it with mine", () => send(outcome, true)),
        button("Keep theirs", () => finish(alert)),
      ),
    );
    refreshAll();
  }

  function finish(reviewed) {
    [amending, cancel.hidden, note.value] = [false, true, ""];
    drafts.delete(alert.id);
    fill(problem);
    document.activeElement.blur();
    onDone((alert = reviewed));
    refreshAll();
  }

  function amend(review) {
    alert = { ...alert, review };
    [amending, cancel.hidden, node.hidden, note.value] = [true, false, false, review.note];
    note.focus();
  }

  const inUse = () =>
    amending ||
    Boolean(note.value) ||
    problem.hasChildNodes() ||
    node.contains(document.activeElement);
  return { node, amend, inUse };
}
