// The box that answers for a typed text, and teaches its label.

import { call } from "./client.js";
import { COLOURS, REST, colourOf, find, key, make, name, percent, tell, tint } from "./dom.js";
import { DELAYED, send } from "./outbox.js";

const PAUSE_MS = 120;
const text = find("#text"), typedLabel = find("#label"), note = find("#taught");
let labels = [];
let likeliest = [];
let offered = "";
let asked = 0;
let timer;
let answered;
let shortlist = [];
let taught = [];
const ids = new Map();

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
  // Of many labels, those offered are settled once for each text, or they would move as it learns.
  const choices = labels.length <= COLOURS.length ? labels : shortlist;
  if (offered !== JSON.stringify(choices)) {
    offered = JSON.stringify(choices);
    const focused = find("#choices :focus")?.textContent;
    const buttons = choices.map((label) => make("button", { type: "button", onclick: () => teach(label) }, label));
    find("#choices").replaceChildren(...buttons);
    buttons[choices.indexOf(focused)]?.focus();
  }
  const blank = !text.value.trim();
  for (const button of find("#choices").children) button.disabled = blank;
  find("#send").disabled = blank || !typedLabel.value.trim();
  find("#undo").hidden = !taught.length;
}

export async function ask() {
  const turn = ++asked, asking = text.value;
  // An answer for another text must not stay under this one.
  const slow = setTimeout(() => answered !== text.value && (find("#result").hidden = true), 500);
  try {
    const reply = asking.trim() ? await call("page/explain", { text: asking }) : null;
    if (turn !== asked) return;
    if (reply) show(reply);
    if (answered !== asking || !shortlist.length) shortlist = likeliest;
    if (note.textContent.startsWith("No answer")) tell(note, "");
    answered = asking;
    find("#result").hidden = !reply;
    offer();
  } catch (error) {
    if (turn !== asked) return;
    find("#result").hidden = true;
    tell(note, `No answer: ${error.message}`, true);
  } finally {
    clearTimeout(slow);
  }
}

// A text keeps its id while the page is open, so teaching it again changes its label.
function idOf(words) {
  if (!ids.has(words)) ids.set(words, `page-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(16)}`);
  return ids.get(words);
}

async function teach(label) {
  const id = idOf(text.value);
  typedLabel.value = "";
  try {
    await send("page/teach", { id, text: text.value, label }, () => tell(note, DELAYED, true));
    taught = [...taught.filter((each) => each.id !== id), { id, label }];
    tell(note, `Learned as ${label}.`);
    ask();
  } catch (error) {
    tell(note, `Not learned: ${error.message}`, true);
  }
  offer();
}

async function undo(event) {
  if (event.detail > 1 || !taught.length) return;
  const { id, label } = taught.pop();
  try {
    await send("page/forget", { id }, () => tell(note, DELAYED, true));
    tell(note, `Took back ${label}.`);
    ask();
  } catch (error) {
    tell(note, `Not taken back: ${error.message}`, true);
  }
  offer();
}

export function setLabels(latest) {
  if (JSON.stringify(latest) === JSON.stringify(labels)) return;
  labels = latest;
  find("#labels").replaceChildren(...labels.map((value) => make("option", { value })));
  offer();
}

text.addEventListener("input", () => {
  tell(note, "");
  offer();
  clearTimeout(timer);
  timer = setTimeout(ask, PAUSE_MS);
});
typedLabel.addEventListener("input", offer);
find("#undo").addEventListener("click", undo);
find("#teach").addEventListener("submit", (event) => {
  event.preventDefault();
  teach(typedLabel.value.trim());
});
