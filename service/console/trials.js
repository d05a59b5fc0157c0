// The two cohorts that the console fills itself: streaming the samples, and clearing either.

import { ApiError, request } from "./api.js";
import { button, el, say } from "./dom.js";
import { refreshAll } from "./live.js";
import { go } from "./route.js";
import { loadServer, may } from "./server.js";

export const SAMPLES = "console-samples";
export const TYPED = "console-typed";
export const isTrial = (cohort) => cohort === SAMPLES || cohort === TYPED;

const ROUND_MS = 250;
const ABOUT = {
  [SAMPLES]: "These sample users are model-written: none is a real person.",
  [TYPED]: "These posts were typed into the console, and are kept apart from your community's.",
};

const progress = new EventTarget();
let stream = { done: Promise.resolve(), stopped: true, text: "" };

/** One post a user a round. It goes on while pages change; the ids make a second run harmless. */
export async function streamSamples() {
  await stopStream();
  const own = (stream = { stopped: false, text: "" });
  own.done = sendRounds(own).catch((error) => report(`The stream stopped. ${error.message}`));
  go({ page: "ranking", cohort: SAMPLES });
}

/** Says what a trial cohort is, and offers to clear it. Null for any other cohort. */
export function trialNotice(cohort, signal) {
  if (!isTrial(cohort)) return null;
  const status = el("span", { role: "status" });
  if (cohort === SAMPLES) {
    say(status, stream.text);
    progress.addEventListener("change", () => say(status, stream.text), { signal });
  }

  async function clear() {
    try {
      if (cohort === SAMPLES) await stopStream();
      await request("DELETE", ["cohorts", cohort]);
      await loadServer();
      go({ page: "try" });
    } catch (error) {
      say(status, `Not cleared. ${error.message}`);
    }
  }

  const label = cohort === SAMPLES ? "Clear the samples" : "Clear all typed posts";
  return el(
    "div",
    { class: "notice" },
    el("p", {}, ABOUT[cohort], " ", status),
    may("admin") && button(label, clear),
  );
}

async function sendRounds(own) {
  const rounds = await sampleRounds();
  for (const [n, body] of rounds.entries()) {
    if (own.stopped) return;
    report(`Sending round ${n + 1} of ${rounds.length}…`);
    await request("POST", ["posts"], { query: { cohort: SAMPLES }, body });
    await Promise.all([refreshAll(), new Promise((resolve) => setTimeout(resolve, ROUND_MS))]);
  }
  report("");
}

async function sampleRounds() {
  const response = await fetch(new URL("users.jsonl", import.meta.url)).catch(() => null);
  if (!response?.ok) throw new ApiError(0, "The sample users could not be fetched.");
  const [rounds, sent] = [[], new Map()];
  for (const line of (await response.text()).trim().split("\n")) {
    const post = JSON.parse(line);
    const round = sent.get(post.user) ?? 0;
    sent.set(post.user, round + 1);
    (rounds[round] ??= []).push(post);
  }
  return rounds;
}

/** A round still on its way would bring the cohort back after it was cleared. */
async function stopStream() {
  stream.stopped = true;
  await stream.done;
  report("");
}

function report(text) {
  stream.text = text;
  progress.dispatchEvent(new Event("change"));
}
