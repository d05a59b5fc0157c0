// The bar at the top: pages, the count of open alerts, the cohort and the key.

import { key } from "./api.js";
import { el, keyed, say } from "./dom.js";
import { counted } from "./format.js";
import { live } from "./live.js";
import { go, href } from "./route.js";
import { may, openAlerts, openCount, refreshServer, server } from "./server.js";

const part = (id) => document.getElementById(id);
const LINKS = { ranking: part("to-ranking"), alerts: part("to-queue"), try: part("to-try") };
const chooser = part("cohort");
let lastCohort;

const showCohorts = keyed(
  chooser,
  (cohort) => cohort.name,
  ({ name }) => {
    const node = el("option", { value: name });
    return { node, update: ({ users }) => say(node, `${name} (${counted(users, "user")})`) };
  },
);

export function showMasthead({ page, cohort }, signal) {
  for (const [name, link] of Object.entries(LINKS)) {
    link.href = href({ page: name, cohort });
    link.ariaCurrent = name === page ? "page" : null;
  }
  LINKS.try.hidden = !may("ingest");
  part("nav").hidden = false;
  part("forget-key").hidden = !key.get();
  say(part("version"), `earlyrisk ${server.info.version}`);
  chooser.onchange = () =>
    go({ page: page === "alerts" ? page : "ranking", cohort: chooser.value });
  if (cohort !== lastCohort) showCount("");
  lastCohort = cohort;
  offerCohorts(cohort);

  live(signal, async (signal) => showCount(openCount(await openAlerts(cohort, signal))), 5);
  live(signal, (signal) => refreshServer(signal).then(() => offerCohorts(cohort)), 10);
}

export function hideMasthead() {
  for (const id of ["nav", "cohort-field", "forget-key"]) part(id).hidden = true;
}

function offerCohorts(cohort) {
  const listed = server.cohorts.some(({ name }) => name === cohort);
  showCohorts(listed ? server.cohorts : [{ name: cohort, users: 0 }, ...server.cohorts]);
  if (chooser.value !== cohort) chooser.value = cohort;
  part("cohort-field").hidden = !server.cohorts.length;
}

function showCount(count) {
  say(part("open-count"), count);
  part("open-count").hidden = !count;
}

// Reloading drops the posts and drafts that the page holds.
part("forget-key").addEventListener("click", () => {
  key.set(null);
  history.replaceState(null, "", location.pathname);
  location.reload();
});
