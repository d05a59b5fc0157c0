// One user's page: keeps it up to date, and says so if they are gone.

import { get } from "./api.js";
import { composer } from "./composer.js";
import { el, fill, heading, say } from "./dom.js";
import * as format from "./format.js";
import { live, refreshAll } from "./live.js";
import { may } from "./server.js";
import { trialNotice, TYPED } from "./trials.js";
import { userView } from "./user-view.js";

export function userPage({ cohort, user, detector, seq }, signal) {
  const who = {
    cohort,
    user,
    get: (path, query, signal) => get(["users", user, ...path], { cohort, ...query }, signal),
  };
  const typing = cohort === TYPED && may("ingest");
  const [summary, body] = [el("p", { class: "quiet" }), el("div", { class: "stack" })];
  let view = null;

  live(signal, async (run) => {
    try {
      const [found, { alerts }] = await Promise.all([
        who.get([], {}, run),
        who.get(["alerts"], {}, run),
      ]);
      if (!view) fill(body, (view = userView(who, { detector, seq, typing }, signal)).node);
      say(summary, `${format.counted(found.posts, "post")} in ${cohort}`);
      await view.update(found, alerts, run);
    } catch (error) {
      if (error.status !== 404) throw error;
      view?.close();
      view = null;
      say(summary, "");
      fill(
        body,
        el(
          "p",
          { class: "card empty" },
          "This cohort has no such user. They may have been erased.",
        ),
      );
    }
  });

  fill(body, el("p", { class: "card empty" }, "Loading…"));
  return el(
    "div",
    { class: "stack" },
    el("header", { class: "title" }, heading(el("bdi", {}, user)), summary),
    trialNotice(cohort, signal),
    typing && el("div", { class: "card" }, composer(user, refreshAll, { focused: true })),
    body,
  );
}
