// Polls the service, and hands each part of the page its data.

import { drawCharts } from "./charts.js";
import { call, hasToken, keepToken } from "./client.js";
import { drawConfusion } from "./confusion.js";
import { counted, find } from "./dom.js";
import { drawLatest } from "./latest.js";
import { refill, setReviewLabels } from "./review.js";
import { ask, setLabels } from "./trial.js";
import { drawWords } from "./words.js";

const EVERY_MS = 1000;
const PATIENCE_MS = 3000;
const POINTS = 600;
let history = [];
let labels = [];
let telling = [];
let version; // of the model that the typed text was answered by
let untested = "";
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
  const state = await call(`page/state?after=${history.at(-1)?.time ?? 0}`, undefined, PATIENCE_MS);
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
  find("#notice").textContent = state.notice ?? "";
  find("#notice").hidden = !state.notice;
  find("#not-remembering").hidden = state.latest !== null;
  find("#reviewing").hidden = find("#latest").hidden = state.latest === null;
  if (state.latest !== null) {
    setReviewLabels([...state.described, ...labels]);
    drawLatest(state.latest, labels);
    refill();
  }
  untested = state.examples
    ? "This model's examples were learned without a test, as by the learn command. New ones are tested."
    : "Appears as examples arrive.";
  drawCharts(history, labels, untested);
  drawConfusion(state.confusion, untested);
  if (JSON.stringify([labels, state.counts, state.features]) !== version) {
    version = JSON.stringify([labels, state.counts, state.features]);
    ask();
  }
}

async function refreshWords() {
  const latest = await call("page/words");
  if (telling.length && JSON.stringify(latest) === JSON.stringify(telling)) return;
  drawWords((telling = latest));
}

async function poll(step) {
  try {
    if (!locked && !document.hidden) await step();
  } catch (error) {
    if (error.status === 401) lock();
    else if (error.name === "TimeoutError") setStatus("Not responding");
    else setStatus(error.status ? error.message : "Not connected");
    if (!error.status) console.error(error);
    version = undefined;
  }
  setTimeout(poll, EVERY_MS, step);
}

find("#login").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(find("#token").value);
  location.reload();
});
find("#filter").addEventListener("input", () => drawWords(telling));
new ResizeObserver(() => requestAnimationFrame(() => drawCharts(history, labels, untested)))
  .observe(find("#charts"));
poll(refresh);
poll(refreshWords);
