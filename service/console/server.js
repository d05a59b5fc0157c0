// What every page knows of the server.

import { get } from "./api.js";

const MOST_COUNTED = 99;
const MANY_USERS = 10_000;
const RECOUNT_MS = 120_000;

export const server = { info: null, cohorts: [], loaded: 0 };

export const may = (right) => server.info.rights.includes(right);
export const detectorNames = () => server.info.detectors.map((detector) => detector.name);

export async function loadServer(signal) {
  server.info = await get(["info"], {}, signal);
  server.cohorts = may("read") ? (await get(["cohorts"], {}, signal)).cohorts : [];
  server.loaded = Date.now();
}

/** Listing the cohorts counts every user, so a large server is seldom asked. */
export async function refreshServer(signal) {
  const users = server.cohorts.reduce((sum, cohort) => sum + cohort.users, 0);
  if (users < MANY_USERS || Date.now() - server.loaded > RECOUNT_MS) await loadServer(signal);
}

/** For each detector, the first page of its users whose alert is open. */
export function openAlerts(cohort, signal) {
  const query = { cohort, open: true, limit: MOST_COUNTED };
  const pageOf = async (detector) => ({
    detector,
    ...(await get(["rankings", detector], query, signal)),
  });
  return Promise.all(detectorNames().map(pageOf));
}

/** "", "3" or "99+". */
export function openCount(pages) {
  const count = pages.reduce((sum, page) => sum + page.users.length, 0);
  const more = count > MOST_COUNTED || pages.some((page) => page.next);
  return more ? `${MOST_COUNTED}+` : `${count || ""}`;
}
