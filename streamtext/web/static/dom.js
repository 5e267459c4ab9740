// Builds elements and formats numbers. Strings only ever become text nodes, never markup.

export const find = (selector) => document.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function tint(element, colour, strength = 1) {
  element.style.setProperty("--colour", colour);
  element.style.setProperty("--strength", `${(100 * strength).toFixed(1)}%`);
  return element;
}

// A label. A long one wraps, since names that are cut short look alike.
export const name = (label, tag = "bdi") => make(tag, { className: "name", title: label }, label);
export const key = (label, colour, tag = "bdi") =>
  tint(make(tag, { className: "key", title: label }, label), colour);
export const empty = (message) => make("p", { className: "empty" }, message);

export function tell(note, message, bad = false) {
  note.textContent = message;
  note.classList.toggle("bad", bad);
}

export const COLOURS = Array.from({ length: 7 }, (_, place) => `var(--c${place})`);
export const REST = "var(--rest)";

// With few labels each keeps one colour all over the page. With many, none has its own.
export const colourOf = (labels, label) =>
  labels.length <= COLOURS.length ? COLOURS[labels.indexOf(label)] : undefined;

export const short = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 3,
}).format;
export const whole = new Intl.NumberFormat("en").format;
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
