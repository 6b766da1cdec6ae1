/** An answer of the server other than 200. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** How long a GET may take, in milliseconds. */
const patience = 20_000;

/**
 * Calls a route, and returns the text of its answer. It throws a Refusal if the server refuses, and an
 * error in plain words if no answer comes.
 * @param {string} name @param {Record<string, string>} query @param {RequestInit} init
 */
async function request(name, query, init) {
  // The page's own address may hold a user and password, which fetch does not take.
  const address = new URL(`api/${name}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  let response, text;
  try {
    response = await fetch(address, init);
    text = await response.text();
  } catch (cause) {
    throw new Error("Sluice does not answer. It may have stopped, or the network may be down.", { cause });
  }
  if (response.ok) return text;
  const ours = response.headers.get("Content-Type")?.startsWith("application/json");
  const message = ours && JSON.parse(text).error?.message;
  throw new Refusal(response.status, message || `the answer was ${response.status} ${response.statusText}`.trim());
}

/** Parses JSON. Where the browser can, numbers such as 1.0 and very long ones keep their spelling. @param {string} text */
export function parseExactly(text) {
  const raw = /** @type {{rawJSON?: (text: string) => unknown}} */ (JSON).rawJSON;
  if (!raw) return JSON.parse(text);
  return JSON.parse(text, (_, value, /** @type {{source: string} | undefined} */ context = undefined) => {
    const respelled = context && typeof value === "number" && context.source !== String(value) && context.source !== "-0";
    return respelled ? raw(context.source) : value;
  });
}

/** @param {string} name @param {Record<string, string>} [query] @param {AbortSignal} [signal] */
export async function get(name, query = {}, signal = undefined) {
  const timeout = AbortSignal.timeout(patience);
  return JSON.parse(await request(name, query, { signal: signal ? AbortSignal.any([signal, timeout]) : timeout }));
}

/** @param {string} name @param {unknown} body @param {string} [pipeline] @param {AbortSignal} [signal] */
export async function post(name, body, pipeline = "", signal = undefined) {
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal };
  return parseExactly(await request(name, { pipeline }, init));
}
