// The latest results, as they arrive.

import { address, get, parsed } from "./api.js";
import { button, every, fill, h, plural, reporting, status } from "./dom.js";
import { commonFields, count, filter, line, valuesOf } from "./filters.js";
import { hashOf } from "./place.js";

const KEPT = 100; // lines

export function live(main, query, { signal, kept }) {
  const [list, said, skipped, older] = [h("ul", { class: "list" }), status("note"), status(), h("p", { class: "soft" })];
  const pause = button("", toggle, { class: "push" });
  const form = h("form", { class: "grid", onchange: refilter, onsubmit: (event) => event.preventDefault() }, commonFields(query));
  let wanted = null;
  let stream = null;

  const link = (name, bounds) => h("a", { href: hashOf("search", { ...valuesOf(form), ...bounds }) }, name);
  const showOlder = () => fill(older, list.children.length >= KEPT && [`Only the latest ${KEPT} are shown here. `, link("Older results", { before: list.lastChild.dataset.seq })]);

  function follow() {
    const own = (stream = new EventSource(address("v1/stream", { ...wanted, after: kept.last })));
    own.onopen = () => fill(said, !list.children.length && "Nothing yet. Decisions appear here as they are made.");
    own.onerror = () => {
      fill(said, h("span", { class: "error" }, "Disconnected. Trying again…"));
      own.close(); // the browser would give up after an error status
      setTimeout(() => stream === own && follow(), 2000);
    };
    own.onmessage = ({ data, lastEventId }) => {
      kept.last = Number(lastEventId);
      fill(said);
      list.prepend(line(parsed(data)));
      list.children[KEPT]?.remove();
      showOlder();
    };
  }

  function stop() {
    stream?.close();
    stream = null;
  }

  async function waiting() {
    const newer = await count({ ...wanted, after: kept.last });
    return `Paused. ${newer ? `${plural(newer, "newer result")} will appear when you resume.` : ""}`;
  }

  function refilter() {
    kept.gap = null;
    if (kept.paused) kept.last = Math.max(kept.last, kept.newest ?? 0); // older results are no news under a wider filter
    start();
  }

  /** After a pause, it says what has gone by since the last result that was shown. */
  const start = () => reporting(said, "Connecting…", async (isLatest) => {
    stop();
    pause.textContent = kept.paused ? "Resume" : "Pause";
    history.replaceState(history.state, "", hashOf("live", valuesOf(form)));
    wanted = filter(valuesOf(form));
    if (kept.paused) kept.newest ??= (await get("v1/decisions", { limit: 1 })).results[0]?.seq ?? 0;
    const resumed = !kept.paused && kept.newest != null;
    const { results } = await get("v1/decisions", { ...wanted, limit: KEPT, before: kept.paused ? kept.last + 1 : null });
    const bounds = { after: kept.last, before: results.at(-1)?.seq };
    const missed = resumed && results.length === KEPT && (await count({ ...wanted, ...bounds }));
    if (!isLatest() || signal.aborted) return;
    fill(list, results.map(line));
    if (resumed) kept.gap = missed > 0 && { missed, bounds };
    fill(skipped, kept.gap && [`${plural(kept.gap.missed, "more result")} arrived during the pause. `, link("Find them in Search", kept.gap.bounds)]);
    showOlder();
    if (kept.paused) return waiting();
    kept.newest = null;
    kept.last = results[0]?.seq ?? 0;
    follow();
  });

  function toggle() {
    kept.last ??= 0;
    kept.paused = !kept.paused;
    start();
  }

  every(signal, async () => {
    const [own, words] = [wanted, kept.paused && (await waiting())];
    if (kept.paused && own === wanted && words !== said.textContent) fill(said, words);
  });
  list.addEventListener("click", ({ ctrlKey, metaKey }) => (kept.paused ||= !ctrlKey && !metaKey)); // so that Back finds these rows
  signal.addEventListener("abort", stop);
  fill(main,
    h("div", { class: "row first" }, h("h1", {}, "Live"), pause),
    h("div", { class: "card" }, form),
    h("div", { class: "card" }, said, skipped, list, older));
  return start();
}
