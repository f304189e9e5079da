// Keeping one's place. Each entry of the browser's history has a state, which outlives Back and Reload.

let entry = null;
history.scrollRestoration = "manual"; // the browser would scroll before the view has its rows

function leave() {
  if (!entry) return;
  if (entry.settled) entry.scroll = scrollY;
  try {
    sessionStorage.setItem(entry.id, JSON.stringify({ kept: entry.kept, scroll: entry.scroll }));
  } catch {
    sessionStorage.clear(); // it is full
  }
}

/** Run `view` with the object in which it keeps its state, and then scroll to where it was left. */
export async function visit(view) {
  leave();
  const id = history.state?.id ?? `place ${Date.now()} ${Math.random()}`;
  history.replaceState({ id }, "");
  const own = (entry = { id, kept: {}, scroll: 0, ...JSON.parse(sessionStorage.getItem(id)) });
  const whole = await view(own.kept);
  if (own !== entry || !whole) return;
  scrollTo(0, own.scroll);
  own.settled = true;
}

export const hashOf = (view, query) => `#/${view}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""))}`;

/** Open a view afresh, even if it is the one that is open. */
export function go(view, query) {
  if (location.hash !== hashOf(view, query)) return (location.hash = hashOf(view, query));
  history.replaceState(null, "");
  dispatchEvent(new Event("hashchange"));
}

addEventListener("pagehide", leave);
