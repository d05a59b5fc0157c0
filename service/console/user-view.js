// What is known of a user, one detector at a time: the evidence, their alerts and their posts.

import { alertList } from "./alert-list.js";
import { el, fill } from "./dom.js";
import { evidence } from "./evidence.js";
import * as format from "./format.js";
import { refreshAll } from "./live.js";
import { postList } from "./post-list.js";
import { note } from "./route.js";
import { tabs } from "./tabs.js";

const isOpen = (standing) => Boolean(standing.alert && !standing.alert.review);
const byUrgency = (a, b) => isOpen(b) - isOpen(a) || b.score - a.score;

/** For someone `typing` as this user, it follows the latest post and the most urgent detector. */
export function userView(who, { detector, seq, typing }, signal) {
  const detectors = tabs("Detector", pick);
  const posts = postList(who, choose);
  const alerts = alertList(who, posts, choose);
  const place = el("div", { class: "evidence" });
  let [standings, raised, following] = [[], [], typing && !detector];
  let panel, panelVisit;
  const close = () => panelVisit?.abort();
  const ownAlerts = () => raised.filter((alert) => alert.detector === detector);

  function pick(name) {
    following = false;
    note({ detector: name, seq: null });
    open(name);
    showAlerts();
    refreshAll();
  }

  function choose(seq) {
    panel.choose(seq);
    place.scrollIntoView({ block: "nearest" });
  }

  function open(name, seq) {
    close();
    [detector, panelVisit] = [name, new AbortController()];
    panel = evidence(who, name, seq, AbortSignal.any([signal, panelVisit.signal]));
    fill(place, panel.node);
  }

  function showAlerts() {
    detectors.show(standings.map(tabOf), detector);
    alerts.show(ownAlerts());
  }

  async function update(user, allAlerts, run) {
    [standings, raised] = [user.detectors, allAlerts];
    const urgent = standings.toSorted(byUrgency)[0].detector;
    const standing = () => standings.find((each) => each.detector === detector);
    if (!standing() || (following && urgent !== detector)) open(urgent);
    else if (!panel) open(detector, Number(seq));
    // A review vouches for the posts on the page, so while one is due, new posts wait for a click.
    const hold = alerts.awaitsReview() && !typing;
    showAlerts();
    await Promise.all([
      posts.update(user.seq, hold, run),
      panel.update(user.seq, standing(), ownAlerts(), !typing, run),
    ]);
  }

  const node = el(
    "div",
    { class: "stack" },
    detectors.node,
    el("div", { class: "case" }, place, alerts.node, posts.node),
  );
  return { node, update, close };
}

function tabOf(standing) {
  return {
    value: standing.detector,
    detail: format.score(standing.score),
    count: isOpen(standing) ? "open" : "",
  };
}
