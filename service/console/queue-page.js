// The open alerts of every detector, in one list.

import { el, heading, keyed } from "./dom.js";
import { live } from "./live.js";
import { href } from "./route.js";
import { openAlerts } from "./server.js";
import { trialNotice } from "./trials.js";
import { unrankedNotice } from "./unranked.js";
import { userTable } from "./user-table.js";

export function queuePage({ cohort }, signal) {
  const unranked = unrankedNotice();
  const table = userTable(cohort, { title: "Detector", text: ({ detector }) => detector });
  const overflow = el("p", { class: "row" });
  const showOverflow = keyed(
    overflow,
    (page) => page.detector,
    ({ detector }) => {
      const rest = href({ page: "ranking", cohort, detector, show: "open" });
      return { node: el("a", { href: rest }, `More are open for ${detector}: see them all`) };
    },
  );

  live(signal, async (signal) => {
    const pages = await openAlerts(cohort, signal);
    const users = pages.flatMap(({ detector, users }) =>
      users.map((user) => ({ ...user, detector })),
    );
    table.show(
      users.sort((a, b) => b.score - a.score),
      "No alert in this cohort is waiting for review.",
    );
    unranked.show(pages);
    showOverflow(pages.filter((page) => page.next));
  });

  return el(
    "div",
    { class: "stack queue" },
    el(
      "header",
      { class: "title" },
      heading("Open alerts"),
      el("p", { class: "quiet" }, "Waiting for review in any detector, highest score first."),
    ),
    trialNotice(cohort, signal),
    unranked.node,
    table.node,
    overflow,
  );
}
