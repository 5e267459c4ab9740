// Polls the service, and hands each part of the page its data.

import { drawCharts } from "./charts.js";
import { call, hasToken, keepToken } from "./client.js";
import { drawConfusion } from "./confusion.js";
import { counted, find } from "./dom.js";
import { ask, setLabels } from "./trial.js";
import { drawWords } from "./words.js";

const EVERY_MS = 1000;
const POINTS = 600;
let history = [];
let labels = [];
let telling = [];
let examples;
let locked = false;

function setStatus(message, good = false) {
  if (find("#status").textContent !== message) find("#status").textContent = message;
  find("#status").classList.toggle("good", good);
}

function lock() {
  locked = true;
  setStatus("Locked");
  find("main").hidden = true;
  find("#login").hidden = false;
  find("#token").focus();
  if (hasToken()) {
    find("#login-note").textContent = "That is not this service's token.";
    find("#login-note").classList.add("bad");
  }
}

async function refresh() {
  const state = await call(`state?after=${history.at(-1)?.time ?? 0}`);
  find("#login").hidden = true;
  find("main").hidden = false;
  setStatus(state.problem ?? (state.ready ? "Live" : "Catching up"), state.ready && !state.problem);
  labels = state.labels;
  history = [...history, ...state.history].slice(-POINTS);
  find("#summary").textContent = [
    state.algorithm,
    counted(state.examples, "example"),
    counted(labels.length, "label"),
    counted(state.features, "feature"),
    ...(state.rejected ? [counted(state.rejected, "bad record")] : []),
  ].join(" · ");
  setLabels(labels);
  drawCharts(history, labels);
  if (state.examples !== examples) {
    examples = state.examples;
    drawConfusion(state.confusion);
    ask();
  }
}

async function refreshWords() {
  const latest = await call("words");
  if (telling.length && JSON.stringify(latest) === JSON.stringify(telling)) return;
  drawWords((telling = latest));
}

async function poll(step) {
  try {
    if (!locked && !document.hidden) await step();
  } catch (error) {
    if (error.status === 401) lock();
    else setStatus(error.status ? error.message : "Not connected");
    if (!error.status) console.error(error);
  }
  setTimeout(poll, EVERY_MS, step);
}

find("#login").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(find("#token").value);
  location.reload();
});
find("#filter").addEventListener("input", () => drawWords(telling));
new ResizeObserver(() => requestAnimationFrame(() => drawCharts(history, labels))).observe(find("#charts"));
poll(refresh);
poll(refreshWords);
