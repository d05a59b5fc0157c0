// Asks for the server's key.

import { key } from "./api.js";
import { el, heading, say } from "./dom.js";

export function keyPage(reason, onKey) {
  // With no `name`, no form could put it in a URL.
  const field = el("input", {
    type: "password",
    required: true,
    "data-first": true,
    autocomplete: "off",
  });
  const problem = el("p", { class: "problem", role: "alert" }, reason);

  function submit(event) {
    event.preventDefault();
    const given = field.value.trim();
    if (!/^[ -~]+$/.test(given)) return say(problem, "A key has only printable ASCII characters.");
    key.set(given);
    onKey();
  }

  return el(
    "form",
    { class: "card stack narrow", submit },
    heading("This server needs a key"),
    el(
      "p",
      { class: "quiet" },
      "Ask whoever runs it for the review key. It is kept until you close this tab.",
    ),
    el("label", { class: "field" }, "Key", field),
    problem,
    el("button", { class: "primary" }, "Continue"),
  );
}
