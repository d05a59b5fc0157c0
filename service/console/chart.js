// The chart's controls: it is a slider over the decisions, for pointer and keyboard alike.

import { button, el, enable, say, svg } from "./dom.js";
import * as format from "./format.js";
import { plot } from "./plot.js";
import { tabs } from "./tabs.js";

const ZOOMS = [Infinity, 1_000, 100];

/** `onChoose` gets a `seq`, or null for the present score. */
export function chart(onChoose) {
  let [decisions, alerts, chosen, zoom, start, drawn] = [[], [], null, Infinity, 0, null];
  const canvas = svg("svg", { "aria-hidden": "true" });
  const slider = el(
    "div",
    {
      class: "chart",
      role: "slider",
      tabindex: 0,
      "aria-label": "Decision to explain",
      keydown,
      click: (event) => onChoose(under(event).seq),
      pointermove: (event) => describe(under(event)),
      pointerleave: () => describe(null),
    },
    canvas,
  );
  const readout = el("p", { class: "readout quiet small" });
  const number = el("input", { type: "number", change: goToNumber });
  const present = button("Present score", () => onChoose(null));
  const zooms = tabs("Posts in view", (value) => redraw((zoom = value)), "segments");
  const empty = el("p", { class: "empty" }, "Loading…");
  const body = el(
    "div",
    { class: "stack tight", hidden: true },
    slider,
    el("div", { class: "spread" }, legend(), readout),
    el(
      "div",
      { class: "row stepper" },
      el("label", { class: "row quiet" }, "Post", number),
      button("‹", () => step(-1), { "aria-label": "Previous decision" }),
      button("›", () => step(1), { "aria-label": "Next decision" }),
      present,
      zooms.node,
    ),
  );

  const place = () =>
    chosen === null ? decisions.length - 1 : decisions.findIndex(({ seq }) => seq === chosen);
  const within = (value, low, high) => Math.max(low, Math.min(value, high));

  function step(by) {
    onChoose(decisions[within(place() + by, 0, decisions.length - 1)].seq);
  }

  function goToNumber() {
    if (!number.value) return;
    onChoose((decisions.find(({ seq }) => seq >= number.valueAsNumber) ?? decisions.at(-1)).seq);
    number.value = chosen;
  }

  function keydown(event) {
    const leap = Math.max(10, Math.round(Math.min(zoom, decisions.length) / 20));
    const by = {
      ArrowLeft: -1,
      ArrowDown: -1,
      ArrowRight: 1,
      ArrowUp: 1,
      PageDown: -leap,
      PageUp: leap,
      Home: -Infinity,
      End: Infinity,
    }[event.key];
    if (!by || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    step(by);
  }

  function under({ clientX, clientY }) {
    const { left, top } = canvas.getBoundingClientRect();
    return drawn.nearest(clientX - left, clientY - top);
  }

  function describe(decision) {
    drawn?.hover(decision);
    say(readout, decision ? words(decision) : "Choose a point, or use the arrow keys.");
  }

  function redraw() {
    if (!decisions.length || !slider.clientWidth) return;
    const [at, size] = [place(), Math.min(zoom, decisions.length)];
    if (drawn?.size !== size || at < start || at >= start + size) {
      start = within(at - Math.floor(size / 2), 0, decisions.length - size);
    }
    const picture = [start, size, alerts.map((alert) => !alert.review), slider.clientWidth].join();
    if (drawn?.picture !== picture) {
      drawn = { picture, size, ...plot(canvas, decisions.slice(start, start + size), alerts) };
    }
    drawn.mark(decisions[at]);
    const [first, last] = [decisions[0].seq, decisions.at(-1).seq];
    Object.assign(slider, {
      ariaValueMin: first,
      ariaValueMax: last,
      ariaValueNow: decisions[at].seq,
    });
    slider.ariaValueText = words(decisions[at]);
    if (document.activeElement !== number) number.value = decisions[at].seq;
    Object.assign(number, { min: first, max: last });
    enable(present, chosen !== null);
    const useful = ZOOMS.filter((value) => value === Infinity || value < decisions.length);
    zooms.show(
      useful.map((value) => ({
        value,
        label: value === Infinity ? "All posts" : format.whole(value),
      })),
      zoom,
    );
    zooms.node.hidden = useful.length === 1;
  }

  function words({ seq, score, threshold }) {
    const alert = alerts.some((each) => each.seq === seq) ? ", alert" : "";
    return `Post ${format.whole(seq)}: score ${format.score(score)}, threshold ${format.score(threshold)}${alert}`;
  }

  function show(all, raised) {
    if (all !== decisions) drawn &&= { ...drawn, picture: null };
    [decisions, alerts] = [all, raised];
    say(
      empty,
      "This detector has made no decision on this user: it scored their earlier posts all at once.",
    );
    [body.hidden, empty.hidden] = [!all.length, all.length > 0];
  }

  describe(null);
  new ResizeObserver(redraw).observe(slider);
  return { node: el("div", {}, body, empty), show, select: (seq) => redraw((chosen = seq)) };
}

function legend() {
  const names = ["Score", "Threshold", "Alert"];
  return el(
    "p",
    { class: "legend quiet small" },
    ...names.map((name) => el("span", { class: `key-${name.toLowerCase()}` }, name)),
  );
}
