// The review card: one remembered post at a time, with a key for each label.

import { call } from "./client.js";
import { counted, find, make, tell } from "./dom.js";
import { DELAYED, send } from "./outbox.js";

const KEYS = "1234567890abcdefghijklmopqrtvwxyz"; // not n, s and u
const AT_ONCE = 8; // few, so that what is picked follows what the model has just learned
const MOST = 200;
const FEW = 8;
const typed = find("#review-label"), note = find("#review-note");
const buttons = new Map(); // by label. One keeps its place and its key while the page is open.
const taught = new Set();
const passed = new Set(); // ids that were labelled or skipped
const steps = [];
let queue = [];
let skipped = 0;
let fetching = false;

function draw() {
  const [post] = queue;
  find("#post").textContent = post?.text ?? "";
  find("#post").hidden = !post;
  find("#no-post").hidden = Boolean(post);
  const count = steps.filter((step) => step.learned).length; // not those still on their way
  find("#reviewed").textContent = count ? `${counted(count, "post")} labelled` : "";
  // Not `disabled`, which would take the focus away.
  for (const button of [...buttons.values(), find("#skip")]) button.ariaDisabled = !post;
  find("#review-undo").ariaDisabled = !steps.length;
}

export async function refill() {
  if (fetching || queue.length > 2) return;
  fetching = true;
  try {
    const posts = await call(`review?n=${Math.min(MOST, AT_ONCE + queue.length + skipped)}`);
    const fresh = posts.filter(({ id }) => !passed.has(id) && !queue.some((post) => post.id === id));
    queue.push(...fresh.slice(0, AT_ONCE));
    draw();
  } catch {
    // The status line shows the trouble, and the next poll tries again.
  } finally {
    fetching = false;
  }
}

function advance(label) {
  const post = queue.shift();
  passed.add(post.id);
  steps.push({ post, label });
  draw();
  refill();
  return steps.at(-1);
}

async function choose(label) {
  if (!queue.length || !label) return;
  typed.value = "";
  narrow();
  taught.add(label);
  offer(label);
  const step = advance(label);
  try {
    await send("page/teach", { id: step.post.id, label }, () => tell(note, DELAYED, true));
    step.learned = true;
    tell(note, `Learned as ${label}.`);
  } catch (error) {
    step.label = undefined;
    tell(note, `Not learned: ${error.message}`, true);
  }
  draw();
}

// Of many labels, only those with what is typed are shown.
function narrow() {
  const wanted = buttons.size > FEW ? typed.value.trim().toLowerCase() : "";
  for (const [label, button] of buttons) button.classList.toggle("unwanted", !label.toLowerCase().includes(wanted));
}

function skip() {
  if (!queue.length) return;
  skipped += 1;
  advance();
  tell(note, "Skipped.");
}

async function undo() {
  if (!steps.length) return;
  const { post, label } = steps.pop();
  queue = [post, ...queue];
  draw();
  if (label === undefined) return tell(note, "");
  try {
    await send("page/forget", { id: post.id }, () => tell(note, DELAYED, true));
    tell(note, `Took back ${label}.`);
  } catch (error) {
    tell(note, `Not taken back: ${error.message}`, true);
  }
}

// The second click of a double click would fall on the next post.
const once = (act) => (event) => event.detail < 2 && act();

function offer(label) {
  if (buttons.has(label)) return;
  const key = KEYS[buttons.size];
  const button = make("button", { type: "button", onclick: once(() => choose(label)) },
    ...(key ? [make("kbd", {}, key)] : []), make("bdi", {}, label));
  if (key) button.ariaKeyShortcuts = key;
  buttons.set(label, button);
  find("#review-choices").append(button);
}

export function setReviewLabels(labels) {
  // "Good", typed here, is the model's "good".
  const same = (a, b) => a.toLowerCase() === b.toLowerCase();
  for (const label of labels) if (![...taught].some((own) => same(own, label))) offer(label);
  for (const [label, button] of buttons) button.hidden = !labels.includes(label) && !taught.has(label);
  draw();
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target === typed) return find("#review").focus();
  const typing = event.target.matches("input, textarea, select");
  const other = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
  if (typing || other || find("#reviewing").hidden || event.key.length > 1) return;
  const key = event.key.toLowerCase();
  const [label, button] = [...buttons][KEYS.indexOf(key)] ?? [];
  const act = { s: skip, u: undo, n: () => typed.focus() }[key]
    ?? (button && !button.hidden && (() => choose(label)));
  if (!act) return;
  event.preventDefault();
  act();
});
typed.addEventListener("input", narrow);
find("#skip").addEventListener("click", once(skip));
find("#review-undo").addEventListener("click", once(undo));
find("#review-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = typed.value.trim();
  choose([...buttons.keys()].find((label) => label.toLowerCase() === name.toLowerCase()) ?? name);
  find("#review").focus({ preventScroll: true }); // so that the keys work again
});
