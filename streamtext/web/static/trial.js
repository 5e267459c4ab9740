// The box that answers for a typed text, and teaches its label.

import { call } from "./client.js";
import { COLOURS, REST, colourOf, find, key, make, name, percent, tint } from "./dom.js";

const PAUSE_MS = 120;
const text = find("#text"), typedLabel = find("#label");
let labels = [];
let likeliest = [];
let offered = "";
let asked = 0;
let timer;
let teaching = false;

function tell(message, bad = false) {
  find("#taught").textContent = message;
  find("#taught").classList.toggle("bad", bad);
}

function show({ chosen, several, probability, chances, known, unsure, pieces }) {
  likeliest = chances.map(([label]) => label);
  const colours = likeliest.map((label, place) =>
    colourOf(labels, label) ?? (place < 2 ? COLOURS[place] : REST));
  find("#answer").textContent = chosen.join(", ") || (chances.length ? "None applies" : "No label yet");
  find("#confidence").textContent = !chances.length ? "teach one below"
    : !known ? "only a guess: no word is known"
    : percent(probability) + (unsure ? ", unsure" : "");

  // A multi-label model has no runner-up: a word is for its likeliest label, or against it.
  const sides = [
    [`favours ${likeliest[0]}`, colours[0]],
    several ? ["against it", REST] : [`favours ${likeliest[1]}`, colours[1]],
  ];
  const strongest = Math.max(0.5, ...pieces.map(([, amount]) => Math.abs(amount)));
  find("#coloured").replaceChildren(...pieces.map(([piece, amount]) => !amount ? piece : tint(
    make("mark", { className: amount < 0 ? "against" : "", title: amount.toFixed(2) }, piece),
    sides[amount < 0 ? 1 : 0][1], 0.06 + (0.5 * Math.abs(amount)) / strongest)));
  find("#coloured").hidden = find("#sides").hidden = !pieces.some(([, amount]) => amount);
  find("#sides").replaceChildren(...sides.map(([side, colour]) => key(side, colour)));

  find("#chances").replaceChildren(...chances.flatMap(([label, chance], place) => [
    name(label),
    tint(make("div", { className: "bar" }), colours[place], chance),
    make("span", {}, percent(chance)),
  ]));
}

function offer() {
  const choices = labels.length <= COLOURS.length ? labels : likeliest;
  // Buttons are rebuilt only when they change, or one could vanish under a click.
  if (offered !== JSON.stringify(choices)) {
    offered = JSON.stringify(choices);
    find("#choices").replaceChildren(...choices.map((label) =>
      make("button", { type: "button", title: label, onclick: () => teach(label) }, label)));
  }
  const blank = !text.value.trim();
  for (const button of find("#choices").children) button.disabled = blank;
  find("#send").disabled = blank || !typedLabel.value.trim();
}

export async function ask() {
  const turn = ++asked;
  try {
    const reply = text.value.trim() ? await call("explain", { text: text.value }) : null;
    if (turn !== asked) return;
    if (reply) show(reply);
    find("#result").hidden = !reply;
    offer();
  } catch (error) {
    tell(`No answer: ${error.message}`, true);
  }
}

async function teach(label) {
  if (teaching) return;
  teaching = true;
  try {
    const { learned } = await call("teach", { text: text.value, label });
    if (!learned) throw new Error("the label map leaves this label out");
    typedLabel.value = "";
    tell(`Learned as ${label}.`);
    await ask();
  } catch (error) {
    tell(`Not learned: ${error.message}`, true);
  } finally {
    teaching = false;
  }
}

export function setLabels(latest) {
  if (JSON.stringify(latest) === JSON.stringify(labels)) return;
  labels = latest;
  find("#labels").replaceChildren(...labels.map((value) => make("option", { value })));
  offer();
}

text.addEventListener("input", () => {
  tell("");
  offer();
  clearTimeout(timer);
  timer = setTimeout(ask, PAUSE_MS);
});
typedLabel.addEventListener("input", offer);
find("#teach").addEventListener("submit", (event) => {
  event.preventDefault();
  teach(typedLabel.value.trim());
});
