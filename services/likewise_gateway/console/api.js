// The gateway's routes, relative to the page, so that a proxy may serve it under a prefix.

export function address(path, query = {}) {
  const url = new URL(path, location.origin + location.pathname);
  for (const [name, value] of Object.entries(query)) {
    if (value !== "" && value != null) url.searchParams.set(name, value);
  }
  return url;
}

async function call(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The gateway is unreachable. Is it running?");
  });
  const body = await response.json().catch(() => ({}));
  const { ok, status } = response;
  if (!ok) throw Object.assign(new Error(body.detail ?? `The gateway returned HTTP status ${status}.`), { status });
  return body;
}

export const get = (path, query) => call(address(path, query));
export const post = (path, body, headers) => call(address(path), { method: "POST", body: JSON.stringify(body), headers });
/** Give feedback on a result. A failure says that it is one, whatever its cause. */
export const give = (result, verdict) => post("v1/feedback", { id: sourceOf(result), ...verdict }).catch((error) => {
  throw new Error(`Not saved. ${error.message}`);
});
/** The result as the trail has it now, with its mark. */
export const stored = (result) => get(`v1/decisions/${sourceOf(result)}`);
export const sourceOf = ({ source }) => `${source.topic}:${source.partition}:${source.offset}`;
// JavaScript puts an object's numeric keys in their own order.
export const ranked = ({ scores }) => Object.entries(scores).sort((a, b) => b[1] - a[1]);
export const linkTo = (result) => `#/decision?${new URLSearchParams({ source: sourceOf(result) })}`;

export const catalogue = {
  models: [],
  async load() {
    this.models = await get("v1/models").catch(() => this.models);
  },
  find(name) {
    return this.models.find((model) => model.name === name);
  },
};
