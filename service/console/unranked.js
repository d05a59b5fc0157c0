// After a change of model, an empty list of alerts must not look like good news.

import { el, say } from "./dom.js";
import { whole } from "./format.js";

export function unrankedNotice() {
  const node = el("p", { class: "notice", role: "status" });
  node.hidden = true;
  function show(pages) {
    const count = Math.max(0, ...pages.map((page) => page.unranked));
    node.hidden = !count;
    say(
      node,
      `The model has changed. Users left out here, with any open alerts: ${whole(count)}. ` +
        "Ask the operator to run “earlyrisk rescore”.",
    );
  }
  return { node, show };
}
