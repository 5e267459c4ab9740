// Calls the service, with the token if there is one.

const KEPT = "streamtext-token";

export class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(KEPT) !== null;
export const keepToken = (token) => sessionStorage.setItem(KEPT, token.trim());

export async function call(path, message, timeoutMs = 60_000) {
  const request = { headers: {}, signal: AbortSignal.timeout(timeoutMs) };
  if (hasToken()) request.headers.Authorization = `Bearer ${sessionStorage.getItem(KEPT)}`;
  if (message !== undefined) {
    request.method = "POST";
    request.headers["Content-Type"] = "application/json";
    request.body = JSON.stringify(message);
  }
  const response = await fetch(path, request);
  if (response.ok) return response.json();
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  throw new Refused(response.status, reply.error);
}
