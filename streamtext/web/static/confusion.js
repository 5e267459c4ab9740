// The confusion matrix: a table for a few labels; for many, a list with each label's mistakes.

import { empty, find, make, name, percent, short, tint, whole } from "./dom.js";

const MOST_IN_A_TABLE = 8;
const MISTAKES = 3;
let shown = "";

function table(labels, cells, totals) {
  const counts = labels.map(() => labels.map(() => 0));
  for (const [truth, choice, count] of cells) counts[truth][choice] = count;
  const heading = (label, scope) => make("th", { scope }, make("bdi", {}, label));
  const row = (label, truth) => make("tr", {}, heading(label, "row"),
    ...counts[truth].map((count, choice) => tint(
      make("td", { title: whole(count) }, short(count)),
      truth === choice ? "var(--c0)" : "var(--c1)",
      0.03 + (0.55 * count) / (totals[truth] || 1))));
  return make("table", { className: labels.length > 5 ? "tight" : "" },
    make("thead", {}, make("tr", {}, make("th"), ...labels.map((label) => heading(label, "col")))),
    make("tbody", {}, ...labels.map(row)));
}

function list(labels, cells, totals) {
  const rows = labels.map((label, truth) => ({ label, total: totals[truth], right: 0, wrong: [] }));
  for (const [truth, choice, count] of cells) {
    if (truth === choice) rows[truth].right = count;
    else rows[truth].wrong.push([labels[choice], count]);
  }
  const item = ({ label, total, right, wrong }) => make("li", {},
    make("p", {}, name(label), make("span", {}, `${whole(right)} of ${whole(total)}`)),
    tint(make("div", { className: "bar", title: percent(right / total) }), "var(--c0)", right / total),
    ...wrong.sort((a, b) => b[1] - a[1]).slice(0, MISTAKES).map(([choice, count]) =>
      make("p", { className: "note" }, make("span", {}, "→ ", name(choice)), make("span", {}, whole(count)))));
  return rows.filter((row) => row.total)
    .sort((a, b) => b.total - b.right - (a.total - a.right)).map(item);
}

// `untested` says why there is none yet.
export function drawConfusion(confusion, untested) {
  if (shown === JSON.stringify([confusion, untested])) return;
  shown = JSON.stringify([confusion, untested]);
  const { labels = [], cells = [] } = confusion ?? {};
  const many = labels.length > MOST_IN_A_TABLE && cells.length > 0;
  const totals = labels.map(() => 0);
  for (const [truth, , count] of cells) totals[truth] += count;
  // The list's own element stays, so that it keeps the focus and its scrolling.
  find("#by-label").hidden = !many;
  find("#by-label").replaceChildren(...(many ? list(labels, cells, totals) : []));
  const note = (text) => make("p", { className: "note" }, `Of the latest examples. ${text}`);
  find("#matrix").replaceChildren(...(
    !confusion ? [empty("A multi-label model has none.")]
    : !cells.length ? [empty(untested)]
    : many ? [note("How often each label was found, and what it was taken for; the most missed first.")]
    : [table(labels, cells, totals), note("Rows are the right label, columns the model's answer.")]));
}
