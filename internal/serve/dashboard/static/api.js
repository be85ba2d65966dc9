// Calls the core's routes.

// A Refusal is an answer from the core. Any other error of a call means there was none.
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem("token") !== null;
export const keepToken = (token) => sessionStorage.setItem("token", token);
export const dropToken = () => sessionStorage.removeItem("token");

const readTimeout = 30_000;

// get leaves empty parameters out, and repeats those that are lists.
export function get(route, parameters, { signal, token } = {}) {
  return call(route, parameters, { signal: AbortSignal.any([AbortSignal.timeout(readTimeout), signal ?? []].flat()) }, token);
}

export const post = (route, parameters, body) => call(route, parameters, { method: "POST", body });

async function call(route, parameters, request, token = sessionStorage.getItem("token")) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().filter(Boolean).map((value) => [name, value]));
  const response = await fetch(`allot/v1/${route}?${new URLSearchParams(pairs)}`, {
    ...request,
    headers: token === null ? {} : { Authorization: `Bearer ${token}` },
    cache: "no-store",
  });
  if (response.ok) return response.headers.get("Content-Type")?.includes("json") ? response.json() : response.blob();
  // A proxy in front of the core refuses in its own words.
  const body = await response.json().catch(() => ({}));
  throw new Refusal(response.status, body.message ?? `status ${response.status}`);
}
