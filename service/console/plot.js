// Draws decisions in an SVG. The number of elements does not grow with theirs.

import { fill, svg } from "./dom.js";
import { whole } from "./format.js";

const MARGIN = { left: 34, right: 14, top: 14, bottom: 28 };
const MOST_DOTS = 100;
const REACH = 8; // Pixels within which a click goes to a peak or an alert.

export function plot(canvas, decisions, alerts) {
  const { width, height } = canvas.getBoundingClientRect();
  const [first, last] = [decisions[0].seq, decisions.at(-1).seq];
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const x = (seq) =>
    left + 8 + (right - left - 8) * (last > first ? (seq - first) / (last - first) : 0.5);
  const y = (score) => MARGIN.top + (height - MARGIN.top - MARGIN.bottom) * (1 - score);
  const dot = ({ seq, score }, kind, r) =>
    svg("circle", { class: kind, cx: x(seq), cy: y(score), r });
  const trace = (field) =>
    thinned(decisions, field, x).map(
      (each) => `${x(each.seq).toFixed(1)},${y(each[field]).toFixed(1)}`,
    );

  function label(seq) {
    const anchor = x(seq) + 4 * whole(seq).length > width ? "end" : "middle";
    return svg("text", { x: x(seq), y: height - 3, "text-anchor": anchor }, whole(seq));
  }

  const [scores, thresholds] = [trace("score"), trace("threshold")];
  const inView = alerts.filter(({ seq }) => seq >= first && seq <= last);
  const [marked, hovered] = [svg("g", { class: "marked" }), svg("g")];
  fill(
    canvas,
    ...[0, 0.5, 1].flatMap((score) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(score), y2: y(score) }),
      svg("text", { x: left - 8, y: y(score) + 4, "text-anchor": "end" }, `${score}`),
    ]),
    ...ticks(first, last, width / 70).map((seq) => label(seq)),
    svg("polygon", {
      class: "area",
      points: `${x(first)},${y(0)} ${scores.join(" ")} ${x(last)},${y(0)}`,
    }),
    svg("polyline", {
      class: decisions.length > width / 2 ? "score dense" : "score",
      points: scores.join(" "),
    }),
    svg("polyline", {
      class: "threshold",
      points: `${left},${y(decisions[0].threshold)} ${thresholds.join(" ")} ${right},${y(decisions.at(-1).threshold)}`,
    }),
    ...(decisions.length <= MOST_DOTS
      ? decisions.map((each) => dot(each, "dot", decisions.length > width / 12 ? 2 : 3.5))
      : []),
    marked,
    ...inView.map((alert) =>
      svg("path", {
        class: alert.review ? "alert reviewed" : "alert",
        d: `M${x(alert.seq)},${y(alert.score) - 7} l7,7 l-7,7 l-7,-7 z`,
      }),
    ),
    hovered,
  );

  function nearest(px, py) {
    const across = ({ seq }) => Math.abs(x(seq) - px);
    const distance = (each) => Math.hypot(across(each), y(each.score) - py);
    const least = (all, measure) =>
      all.reduce((best, each) => (measure(each) < measure(best) ? each : best));
    const alert = inView.find((each) => distance(each) <= REACH);
    const close = decisions.filter((each) =>
      alert ? each.seq === alert.seq : across(each) <= REACH,
    );
    return close.length ? least(close, distance) : least(decisions, across);
  }

  function mark(decision) {
    const at = x(decision.seq);
    fill(marked, svg("line", { x1: at, x2: at, y1: y(1), y2: y(0) }), dot(decision, "ring", 11));
  }

  return {
    nearest,
    mark,
    hover: (decision) => fill(hovered, decision && dot(decision, "ring", 7)),
  };
}

/** The lowest and the highest in each column of pixels, so that no peak is lost. */
function thinned(decisions, field, x) {
  const columns = Map.groupBy(decisions, ({ seq }) => Math.round(x(seq)));
  return [...columns.values()].flatMap((column) => {
    const sorted = column.toSorted((a, b) => a[field] - b[field]);
    return [...new Set([sorted[0], sorted.at(-1)])].sort((a, b) => a.seq - b.seq);
  });
}

/** Up to `most` round numbers from `first` to `last`. */
function ticks(first, last, most) {
  const rough = Math.max(1, (last - first) / most);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const found = [];
  for (let seq = Math.ceil(first / step) * step; seq <= last; seq += step) found.push(seq);
  return found;
}
