// What an empty server shows: the sample users, and a box to type in.

import { randomId } from "./api.js";
import { composer } from "./composer.js";
import { button, el, heading } from "./dom.js";
import { go } from "./route.js";
import { may, server } from "./server.js";
import { SAMPLES, streamSamples, TYPED } from "./trials.js";

export function tryPage() {
  const empty = !server.cohorts.length;
  return el(
    "div",
    { class: "stack welcome" },
    heading(empty ? "No posts yet" : "Try it"),
    el(
      "p",
      { class: "lede" },
      "earlyrisk scores a user after each post, raises an alert when the evidence is strong, ",
      "and shows you the posts behind it.",
    ),
    may("ingest")
      ? trials()
      : el(
          "p",
          { class: "card" },
          "This key may not send posts. Users appear under Ranking once the server gets some.",
        ),
    el(
      "p",
      { class: "quiet" },
      "To connect a community, send its posts to ",
      el("code", {}, "POST /v1/posts"),
      ". See the ",
      el("a", { href: "docs" }, "API reference"),
      ".",
    ),
  );
}

function trials() {
  const user = `visitor-${randomId(3)}`;
  const apart = (cohort) =>
    el("p", { class: "quiet small" }, "Kept apart in the cohort ", el("code", {}, cohort), ".");
  return el(
    "div",
    { class: "pair" },
    el(
      "section",
      { class: "card stack tight" },
      el("h2", {}, "Watch the sample users"),
      el(
        "p",
        {},
        "Some are struggling and some are not. Watch the ranking move as they post, then open an ",
        "alert to see why it was raised. All are model-written: none is a real person.",
      ),
      el(
        "div",
        { class: "row" },
        button("Stream the sample users", streamSamples, { class: "primary" }),
      ),
      apart(SAMPLES),
    ),
    el(
      "section",
      { class: "card stack tight" },
      el("h2", {}, "Write as a made-up user"),
      composer(user, () => go({ page: "user", cohort: TYPED, user })),
      apart(TYPED),
    ),
  );
}
