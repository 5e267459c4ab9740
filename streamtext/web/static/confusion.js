// The confusion matrix: a table for a few labels; for many, a picture and the commonest mistakes.

import { empty, find, make, name, short, tint, whole } from "./dom.js";

const MOST_IN_A_TABLE = 8;
const MISTAKES = 6;

function table(labels, cells, totals) {
  const counts = labels.map(() => labels.map(() => 0));
  for (const [truth, choice, count] of cells) counts[truth][choice] = count;
  const heading = (label, scope) => Object.assign(name(label, "th"), { scope });
  const row = (label, truth) => make("tr", {}, heading(label, "row"),
    ...counts[truth].map((count, choice) => tint(
      make("td", { title: whole(count) }, short(count)),
      truth === choice ? "var(--c0)" : "var(--c1)",
      0.03 + (0.55 * count) / (totals[truth] || 1))));
  return make("table", { className: labels.length > 5 ? "tight" : "" },
    make("thead", {}, make("tr", {}, make("th"), ...labels.map((label) => heading(label, "col")))),
    make("tbody", {}, ...labels.map(row)));
}

function picture(labels, cells, totals) {
  const canvas = make("canvas", { width: labels.length, height: labels.length, role: "img" });
  canvas.ariaLabel = "The confusion matrix as a picture";
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(document.documentElement);
  const [right, wrong] = ["--c0", "--c1"].map((colour) => style.getPropertyValue(colour));
  for (const [truth, choice, count] of cells) {
    pen.fillStyle = truth === choice ? right : wrong;
    pen.globalAlpha = Math.sqrt(count / totals[truth]);
    pen.fillRect(choice, truth, 1, 1);
  }
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    const at = (offset) => labels[Math.floor((offset / canvas.offsetWidth) * labels.length)];
    canvas.title = `${at(offsetY)} → ${at(offsetX)}`;
  });
  return canvas;
}

function mistakes(labels, cells) {
  const worst = cells.filter(([truth, choice]) => truth !== choice).sort((a, b) => b[2] - a[2]);
  return make("div", { className: "mistakes" }, ...worst.slice(0, MISTAKES).flatMap(
    ([truth, choice, count]) => [
      name(labels[truth]), make("span", {}, "→"), name(labels[choice]), make("span", {}, short(count)),
    ]));
}

export function drawConfusion(confusion) {
  if (!confusion) return find("#matrix").replaceChildren(empty("A multi-label model has none."));
  const { labels, cells } = confusion;
  if (!cells.length) return find("#matrix").replaceChildren(empty("Appears as examples arrive."));
  const totals = labels.map(() => 0);
  for (const [truth, , count] of cells) totals[truth] += count;
  const note = make("p", { className: "note" },
    "Of the latest examples. Rows are the right label, columns the model's answer.");
  find("#matrix").replaceChildren(...(labels.length <= MOST_IN_A_TABLE
    ? [table(labels, cells, totals), note]
    : [picture(labels, cells, totals), note, mistakes(labels, cells)]));
}
