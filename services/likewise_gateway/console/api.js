// The gateway's routes, relative to the page, so that a proxy may serve it under a prefix.

export function address(path, query = {}) {
  const url = new URL(path, location.origin + location.pathname);
  for (const [name, value] of Object.entries(query)) {
    if (value !== "" && value != null) url.searchParams.set(name, value);
  }
  return url;
}

/** Whether a view has failed to load something because the stack was down. */
export const outage = { met: false };

// A number in `meta` may have more digits than JavaScript's hold.
const isTooLong = (value, source) => typeof value === "number" && /^-?\d{16,}$/.test(source ?? "");
export const parsed = (text) => JSON.parse(text, (_, value, context) => (isTooLong(value, context?.source) ? JSON.rawJSON(context.source) : value));

async function call(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw Object.assign(new Error("The gateway is unreachable. Is it running?"), { isOutage: true });
  });
  const { ok, status } = response;
  if (ok) return response.text();
  const { detail } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail ?? `The gateway returned HTTP status ${status}.`), { status, isOutage: status === 502 || status === 503 });
}

/** Only for what may be asked again. A failed save must stay on the screen. */
function noteOutage(error) {
  outage.met ||= Boolean(error.isOutage);
  throw error;
}

export const get = (path, query) => call(address(path, query)).then(parsed, noteOutage);
export const post = (path, body, headers, keepalive) => call(address(path), { method: "POST", body: JSON.stringify(body), headers, keepalive }).then(parsed);

export const reachable = () => call(address("live"));

/** Unlike a link, this lets the page say why it failed. */
export async function download(path, query, name) {
  const href = URL.createObjectURL(new Blob([await call(address(path, query))]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

/** Who works in this browser. The id tells its tabs apart. */
export const reviewer = {
  id: `${Date.now()} ${Math.random()}`,
  get name() {
    return localStorage.name ?? "";
  },
  set name(typed) {
    localStorage.name = typed;
  },
};

/** Give feedback on a result, and add it to the result. A failure says that it is one, whatever its cause. */
export async function give(result, verdict) {
  const given = await post("v1/feedback", { id: sourceOf(result), by: reviewer.name.trim() || null, ...verdict }).catch((error) => {
    const outcome = error.status < 500 ? "Not saved." : "It is not known whether this was saved, so try again.";
    throw Object.assign(new Error(`${outcome} ${error.message}`, { cause: error }), { status: error.status });
  });
  result.feedback?.push(given);
  if (given.label || given.labels || given.dismissed) result.answer = given;
  return given;
}
/** The result as the trail has it now, with its mark. */
export const stored = (result) => get(`v1/decisions/${sourceOf(result)}`);
export const sourceOf = ({ source }) => (source.topic ? `${source.topic}:${source.partition}:${source.offset}` : source);
// JavaScript puts an object's numeric keys in their own order.
export const ranked = ({ scores }) => Object.entries(scores).sort((a, b) => b[1] - a[1]);
export const linkTo = (result, shadow) => `#/decision?${new URLSearchParams({ source: sourceOf(result), ...(shadow && { shadow }) })}`;

export const catalogue = {
  models: [],
  async load() {
    this.models = await get("v1/models").catch(() => this.models);
  },
  find(name) {
    return this.models.find((model) => model.name === name);
  },
};
