// A box to type posts into, as a made-up user.

import { randomId, request } from "./api.js";
import { el, enable, enabled, say } from "./dom.js";
import { TYPED } from "./trials.js";

export function composer(user, onSent, { focused = false } = {}) {
  const box = el("textarea", { rows: 2, required: true, "data-first": focused, keydown });
  const send = el("button", { class: "primary" }, "Send post");
  const problem = el("p", { class: "problem", role: "alert" });
  const form = el(
    "form",
    { class: "stack tight", submit },
    el("label", { class: "field" }, "Type a post", box),
    el(
      "div",
      { class: "row" },
      send,
      el("span", { class: "quiet small" }, "Enter sends. Shift+Enter starts a line."),
    ),
    problem,
  );
  let post = null;

  function keydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  }

  async function submit(event) {
    event.preventDefault();
    if (!enabled(send) || !box.value.trim()) return;
    // The same text keeps its id, so trying again after a lost answer posts it once.
    if (post?.text !== box.value) post = { user, id: randomId(), text: box.value };
    enable(send, false);
    try {
      await request("POST", ["posts"], { query: { cohort: TYPED }, body: post });
      if (box.value.startsWith(post.text)) box.value = box.value.slice(post.text.length);
      post = null;
      say(problem, "");
      if (form.isConnected) onSent();
    } catch (error) {
      say(problem, `Not sent. ${error.message}`);
    }
    enable(send, true);
  }
  return form;
}
