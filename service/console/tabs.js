// A row of buttons, one of which is chosen.

import { button, el, keyed, say } from "./dom.js";

/** `show` takes `[{ value, label, detail, count }]` and the chosen value. */
export function tabs(name, onChoose, kind = "tabs") {
  const node = el("div", { class: kind, role: "group", "aria-label": name });
  const list = keyed(
    node,
    (option) => option.value,
    ({ value, label }) => {
      const detail = el("span", { class: "detail" });
      const count = el("span", { class: "count", title: "Open alerts" });
      const tab = button(label ?? value, () => onChoose(value));
      tab.append(" ", detail, " ", count);

      function update(option) {
        tab.setAttribute("aria-pressed", option.chosen);
        for (const [part, text] of [
          [detail, option.detail],
          [count, option.count],
        ]) {
          say(part, text ?? "");
          part.hidden = !text;
        }
      }
      return { node: tab, update };
    },
  );
  const show = (options, chosen) =>
    list(options.map((each) => ({ ...each, chosen: each.value === chosen })));
  return { node, show };
}
