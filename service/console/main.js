// Starts the console, and shows the page that the fragment names.

import { key } from "./api.js";
import { el, fill } from "./dom.js";
import { keyPage } from "./key-page.js";
import { live } from "./live.js";
import { hideMasthead, showMasthead } from "./masthead.js";
import { queuePage } from "./queue-page.js";
import { rankingPage } from "./ranking-page.js";
import { current } from "./route.js";
import { loadServer, may, server } from "./server.js";
import { isTrial } from "./trials.js";
import { tryPage } from "./try-page.js";
import { userPage } from "./user-page.js";

// A tab's title is kept in the browser's history, so it never holds a user's name.
const PAGES = new Map([
  ["ranking", ["Ranking", rankingPage]],
  ["alerts", ["Open alerts", queuePage]],
  ["user", ["User", userPage]],
  ["try", ["Try it", tryPage]],
]);

const main = document.getElementById("main");
let visit = new AbortController();
let ready = false;

/** End the last page's requests, and give the signal for the next one's. */
function leave() {
  visit.abort();
  visit = new AbortController();
  return visit.signal;
}

function show(title, page) {
  document.title = `${title} · earlyrisk`;
  fill(main, page);
  scrollTo(0, 0);
  (main.querySelector("[data-first]") ?? main.querySelector("h1"))?.focus({ preventScroll: true });
}

function start() {
  fill(main, el("p", { class: "empty" }, "Loading…"));
  live(leave(), async (signal) => {
    await loadServer(signal);
    ready = may("read");
    if (ready) openPage();
    else askForKey("That key may only send posts. Give one that may read.");
  });
}

function openPage() {
  const route = current();
  if (!PAGES.has(route.page) || (route.page === "user" && !route.user)) {
    route.page = server.cohorts.length ? "ranking" : "try";
  }
  route.cohort ||= usualCohort();
  const [title, page] = PAGES.get(route.page);
  const signal = leave();
  showMasthead(route, signal);
  show(title, page(route, signal));
}

function usualCohort() {
  const names = server.cohorts.map((cohort) => cohort.name);
  if (!names.length || names.includes("default")) return "default";
  return names.find((name) => !isTrial(name)) ?? names[0];
}

function askForKey(reason) {
  ready = false;
  key.set(null);
  leave();
  hideMasthead();
  show("Key", keyPage(reason, start));
}

addEventListener("hashchange", () => ready && openPage());
addEventListener("key-needed", () => askForKey(key.get() && "The server refused that key."));
start();
