// Sends teachings in order. Each has an id, so one whose reply is lost is simply sent again.

import { call } from "./client.js";

const RETRY_MS = 1500;
let last = Promise.resolve();
let unsent = 0;

async function deliver(path, message, delayed) {
  for (;;) {
    try {
      return await call(path, message, 8000);
    } catch (error) {
      if (error.status && error.status !== 429 && error.status < 500) throw error;
      delayed();
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}

// Fails only if the service refuses it. `delayed` is called whenever a try gets no answer.
export function send(path, message, delayed) {
  unsent += 1;
  const sent = last.then(() => deliver(path, message, delayed)).finally(() => (unsent -= 1));
  last = sent.catch(() => {});
  return sent;
}

export const DELAYED = "No reply yet. It is sent again until there is one, and counts only once.";

addEventListener("beforeunload", (event) => unsent && event.preventDefault());
