// The posts that were answered last.

import { REST, colourOf, empty, find, key, make, percent } from "./dom.js";

let shown = "";

export function drawLatest(posts, labels) {
  if (shown === JSON.stringify(posts)) return;
  shown = JSON.stringify(posts);
  const rows = posts.map(({ text, label, probability }) => make("div", {},
    make("p", { dir: "auto" }, text),
    make("p", { className: "note" }, ...(label === null ? ["no answer from this replica's model"]
      : [key(label, colourOf(labels, label) ?? REST), ` ${percent(probability)}`]))));
  find("#posts").replaceChildren(...(rows.length ? rows : [empty("Appear as texts are answered.")]));
}
