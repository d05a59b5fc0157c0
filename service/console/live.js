// Polling, and the banner that says when it fails.

import { ApiError } from "./api.js";
import { say } from "./dom.js";

const polls = new Set();

/**
 * Run `task` now and then every few seconds, while the tab is visible, until `signal` aborts.
 * The result runs it again at once, and aborts the run in hand: a late answer never wins.
 */
export function live(signal, task, seconds = 3) {
  let timer, running;
  const poll = { run, failure: null };

  async function run() {
    stop();
    if (signal.aborted) return;
    const own = (running = new AbortController());
    try {
      await task(own.signal);
      poll.failure = null;
    } catch (error) {
      if (own.signal.aborted) return;
      if (!(error instanceof ApiError)) reportError(error);
      poll.failure = error;
    }
    if (own.signal.aborted) return;
    showTrouble();
    timer = setTimeout(() => document.hidden || run(), (poll.failure ? 2 : seconds) * 1000);
  }

  function stop() {
    clearTimeout(timer);
    running?.abort();
  }

  polls.add(poll);
  signal.addEventListener("abort", () => {
    stop();
    polls.delete(poll);
    showTrouble();
  });
  queueMicrotask(run);
  return run;
}

export function refreshAll() {
  return Promise.all([...polls].map((poll) => poll.run()));
}

function showTrouble() {
  const failure = [...polls].find((poll) => poll.failure)?.failure;
  const text = failure ? `${failure.message} This page may be out of date. Trying again…` : "";
  say(document.getElementById("trouble"), text);
}

document.addEventListener("visibilitychange", () => document.hidden || refreshAll());
