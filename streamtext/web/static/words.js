// Each label's most telling words.

import { COLOURS, colourOf, empty, find, key, make, name, tint, whole } from "./dom.js";

const MOST = 100;
const MARKS = "!word follows a negation; word* is the start of a word.";

export function drawWords(telling) {
  const labels = telling.map(([label]) => label);
  const wanted = find("#filter").value.trim().toLowerCase();
  const found = telling.filter(([label, words]) => words.length && label.toLowerCase().includes(wanted));
  const many = labels.length > COLOURS.length;
  if (many) found.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  find("#filter").hidden = !many && !wanted;
  find("#words").classList.toggle("many", many);

  const groups = found.slice(0, MOST).map(([label, words]) => {
    const colour = colourOf(labels, label);
    const chips = words.map(([word, lead]) => tint(
      make("bdi", { className: "word", title: `${word}: leads by ${lead.toFixed(2)}` }, word),
      colour ?? COLOURS[0], 0.06 + 0.24 * (lead / words[0][1]) ** 2));
    return make("div", {}, colour ? key(label, colour, "h3") : name(label, "h3"), make("div", {}, ...chips));
  });
  if (!groups.length) {
    groups.push(empty(wanted ? "No such label." : "Appear once two labels have examples."));
  } else if (found.length > MOST) {
    groups.push(empty(`${whole(found.length - MOST)} more labels: find one by its name.`));
  } else if (found.some(([, words]) => words.some(([word]) => /^!\p{L}|\p{L}\*$/u.test(word)))) {
    groups.push(make("p", { className: "note" }, MARKS));
  }
  find("#words").replaceChildren(...groups);
}
