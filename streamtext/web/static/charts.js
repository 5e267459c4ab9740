// The four charts over time. `history` has a point for each second.

import { COLOURS, colourOf, empty, find, key, make, name, percent, short } from "./dom.js";
import { Plot, ceiling } from "./plot.js";

const SPANS_S = [30, 60, 120, 300, 600];
const COLUMNS = 30;

function card(id, figure, unit, keys) {
  find(`#${id} .figure`).replaceChildren(name(figure), make("small", {}, unit));
  find(`#${id} .legend`).replaceChildren(...keys.map(([label, colour]) => key(label, colour)));
  return find(`#${id} .chart`);
}

function lines(id, frame, history, series, figure, unit) {
  const box = card(id, figure, unit, series.map(([label], place) => [label, COLOURS[place]]));
  const high = ceiling(Math.max(...series.flatMap(([, read]) => history.map((point) => read(point) ?? 0))));
  const plot = new Plot(box, { ...frame, high, format: short, title: `${id} over time` });
  series.forEach(([, read], place) =>
    plot.line(history.map((point) => [point.time, read(point)]), COLOURS[place], place > 0));
}

function throughput(frame, history) {
  const series = [["learned", (point) => point.learned], ["answered", (point) => point.answered]];
  const { learned, answered } = history.at(-1);
  const [figure, verb] = answered >= learned ? [answered, "answered"] : [learned, "learned"];
  lines("throughput", frame, history, series, short(figure), `${verb} a second`);
}

function lag(frame, history) {
  const latest = history.at(-1).lag;
  const topics = [...new Set(history.flatMap((point) => Object.keys(point.lag)))];
  const series = topics.map((topic) => [topic, (point) => point.lag[topic]]);
  const known = topics.length && topics.every((topic) => typeof latest[topic] === "number");
  const total = Object.values(latest).reduce((a, b) => a + b, 0);
  lines("lag", frame, history, series, known ? short(total) : "unknown", known ? "messages behind" : "");
}

function accuracy(frame, history, _, untested) {
  const points = history.filter((p) => p.accuracy !== null).map((p) => [p.time, p.accuracy]);
  if (!points.length) {
    return card("accuracy", "–", "", []).replaceChildren(empty(untested));
  }
  const alarms = history.filter((point) => point.alarms);
  const keys = [["tested before learning", COLOURS[0]]];
  if (alarms.length) keys.push(["drift", "var(--bad)"]);
  const box = card("accuracy", percent(points.at(-1)[1], 1), "of the latest examples", keys);
  const low = Math.min(0.8, Math.floor(5 * Math.min(...points.map(([, value]) => value))) / 5);
  const plot = new Plot(box, { ...frame, low, high: 1, format: percent, title: "accuracy over time" });
  plot.line(points, COLOURS[0]);
  for (const point of alarms) plot.mark(point.time);
}

// Label counts in a Map, since a label may be "__proto__". Null stands for the rarer labels.
function tally(points) {
  const counts = new Map();
  for (const [label, count] of points.flatMap((point) => point.mix)) {
    counts.set(label, (counts.get(label) ?? 0) + count);
  }
  return [counts, [...counts.values()].reduce((a, b) => a + b, 0)];
}

function mix(frame, history, labels) {
  const [counts, total] = tally(history);
  const ranked = [...counts.keys()].filter((label) => label !== null)
    .sort((a, b) => counts.get(b) - counts.get(a));
  if (!ranked.length) {
    return card("mix", "–", "", []).replaceChildren(empty("No text has been answered lately."));
  }
  const shown = labels.length > COLOURS.length
    ? ranked.slice(0, 4).sort().map((label, place) => [label, COLOURS[place]])
    : labels.filter((label) => counts.has(label)).map((label) => [label, colourOf(labels, label)]);
  const box = card("mix", ranked[0], percent(counts.get(ranked[0]) / total), shown);
  const step = frame.span / COLUMNS;
  const blocks = [];
  for (let to = Math.ceil(frame.now / step) * step; to > frame.now - frame.span; to -= step) {
    const [part, size] = tally(history.filter((point) => point.time > to - step && point.time <= to));
    let filled = 0;
    for (const [label, colour] of shown.filter(([label]) => part.has(label))) {
      const top = filled + part.get(label) / size;
      blocks.push([to - step, Math.min(to, frame.now), filled, top, colour]);
      filled = top;
    }
  }
  // Of many labels only the commonest are drawn, so the axis ends where they do.
  const high = Math.min(1, ceiling(100 * Math.max(0, ...blocks.map((block) => block[3]))) / 100);
  const plot = new Plot(box, { ...frame, high, format: percent, title: "predicted labels over time" });
  for (const block of blocks) plot.block(...block);
}

export function drawCharts(history, labels, untested) {
  if (!history.length) return;
  const now = history.at(-1).time;
  const span = SPANS_S.find((seconds) => seconds >= now - history[0].time) ?? SPANS_S.at(-1);
  const visible = history.filter((point) => point.time >= now - span);
  for (const draw of [throughput, accuracy, lag, mix]) draw({ now, span }, visible, labels, untested);
}
