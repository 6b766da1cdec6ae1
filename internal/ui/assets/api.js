/** An answer of the server other than 200. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Fetches from the server, and throws a Refusal if it refuses.
 * @param {string} path @param {Record<string, string>} query @param {RequestInit} init
 */
export async function request(path, query, init) {
  // The page's own address may hold a user and password, which fetch does not take.
  const response = await fetch(new URL(`${path}?${new URLSearchParams(query)}`, location.origin + location.pathname), init);
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw new Refusal(response.status, body?.error?.message ?? response.statusText);
}

/** Parses JSON. Where the browser can, integers too large for a number keep their digits. @param {string} text */
export function parseExactly(text) {
  const raw = /** @type {{rawJSON?: (text: string) => unknown}} */ (JSON).rawJSON;
  if (!raw || !/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, /** @type {{source: string} | undefined} */ context = undefined) =>
    context && Number.isInteger(value) && !Number.isSafeInteger(value) ? raw(context.source) : value);
}

/** @param {string} name @param {Record<string, string>} [query] */
export async function get(name, query = {}) {
  return (await request(`api/${name}`, query, { signal: AbortSignal.timeout(20_000) })).json();
}

/** @param {string} name @param {unknown} body @param {string} [pipeline] */
export async function post(name, body, pipeline = "") {
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return parseExactly(await (await request(`api/${name}`, { pipeline }, init)).text());
}
