// A post's words, as text. A long post opens on request.

import { button, el } from "./dom.js";

const SHOWN = 600;

export function postText(text, erased) {
  if (erased) return el("p", { class: "text gone" }, "This text was erased.");
  if (!text.trim()) return el("p", { class: "text gone" }, "No text.");
  const node = el("p", { class: "text", dir: "auto" }, text);
  if (text.length <= SHOWN * 1.5) return node;

  const opening = `${text.slice(0, SHOWN).toWellFormed()}…`;
  const toggle = button("", () => show(toggle.ariaExpanded !== "true"), { class: "link" });
  function show(whole) {
    node.textContent = whole ? text : opening;
    toggle.textContent = whole ? "Show less" : "Show the whole post";
    toggle.ariaExpanded = whole;
  }
  show(false);
  return el("div", {}, node, toggle);
}

export function tag(label, kind = "") {
  return el("span", { class: `badge ${kind}` }, label);
}
