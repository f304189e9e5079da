// The views of the audit trail: the live feed, the search, and one decision.

import { address, catalogue, get, sourceOf } from "./api.js";
import { button, field, fill, h, reporting, select, status, suggesting } from "./dom.js";
import { labelField, meant, namesOf } from "./labels.js";
import { card, line } from "./result.js";

const KEPT = 100; // lines of the feed
const OUTCOMES = {
  all: {},
  answered: { abstained: false },
  "not sure": { abstained: true },
  rejected: { rejected: true },
};

function commonFields(query) {
  const outcomes = Object.keys(OUTCOMES).map((name) => [name]);
  return [
    field("Model", suggesting({ name: "model", value: query.model }, catalogue.models.map(({ name }) => [name]))),
    field("Label", labelField({ name: "label", value: query.label })),
    field("Outcome", select({ name: "outcome" }, outcomes, query.outcome)),
  ];
}

const valuesOf = (form) => Object.fromEntries([...new FormData(form)].filter(([, value]) => value && value !== "all"));

/** From the form's values to the API's. */
function filter({ label, outcome, since, until, min_confidence: least, max_confidence: most, ...rest }) {
  const utc = (time) => time && new Date(time).toJSON();
  const share = (percent) => percent && percent / 100;
  const bounds = { since: utc(since), until: utc(until), min_confidence: share(least), max_confidence: share(most) };
  return { ...rest, label: label && meant(label, catalogue.find(rest.model)?.name), ...OUTCOMES[outcome], ...bounds };
}

export function live(main, query, signal) {
  const [list, said] = [h("ul", { class: "list" }), status("note")];
  const pause = button("Pause", toggle, { class: "push" });
  const form = h("form", { class: "grid", onchange: start, onsubmit: (event) => event.preventDefault() }, commonFields(query));
  let stream = null;
  let after = null;
  let run = 0;

  function follow() {
    stream?.close();
    if (signal.aborted || pause.textContent === "Resume") return fill(said, `Paused. The feed keeps the last ${KEPT} decisions, and Search has them all.`);
    const own = (stream = new EventSource(address("v1/stream", { ...filter(valuesOf(form)), after })));
    own.onopen = () => fill(said, !list.children.length && "Nothing yet. Decisions appear here as they are made.");
    own.onerror = () => {
      fill(said, h("span", { class: "error" }, "Disconnected. Trying again…"));
      own.close(); // the browser would give up after an error status
      setTimeout(() => stream === own && follow(), 2000);
    };
    own.onmessage = ({ data, lastEventId }) => {
      after = lastEventId;
      fill(said);
      list.prepend(line(JSON.parse(data)));
      list.children[KEPT]?.remove();
    };
  }

  async function start() {
    const own = ++run;
    history.replaceState(null, "", `#/live?${new URLSearchParams(valuesOf(form))}`);
    stream?.close();
    stream = null;
    const page = await get("v1/decisions", { ...filter(valuesOf(form)), limit: 20 }).catch(() => null);
    if (own !== run) return;
    fill(list, page?.results.map(line));
    after = page && (page.results[0]?.seq ?? 0);
    follow();
  }

  function toggle() {
    pause.textContent = pause.textContent === "Pause" ? "Resume" : "Pause";
    follow();
  }

  signal.addEventListener("abort", () => stream?.close());
  fill(main,
    h("div", { class: "row first" }, h("h1", {}, "Live"), pause),
    h("div", { class: "card" }, form),
    h("div", { class: "card" }, fill(said, "Connecting…"), list));
  start();
}

export function search(main, query) {
  const input = (title, name, more) => field(title, h("input", { name, value: query[name], ...more }));
  const percent = { type: "number", min: 0, max: 100 };
  const [list, said] = [h("ul", { class: "list" }), status("note")];
  const more = button("Older results", () => load(), { hidden: true });
  const exported = (format, name) => h("a", { href: address("v1/export", { ...filter(query), format }) }, name);
  let before = null;

  const load = () => reporting(said, "Searching…", async () => {
    const page = await get("v1/decisions", { ...filter(query), before });
    const lines = page.results.map(line);
    list.append(...lines);
    if (before) lines[0]?.firstChild.focus();
    before = page.next;
    more.hidden = !before;
    return !list.children.length && "Nothing in the audit trail matches.";
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const hash = `#/search?${new URLSearchParams(valuesOf(event.target))}`;
    if (location.hash === hash) dispatchEvent(new Event("hashchange"));
    else location.hash = hash;
  };
  fill(main,
    h("h1", {}, "Search"),
    h("form", { class: "card", onsubmit },
      h("div", { class: "grid" },
        input("Words in the text", "text"),
        input("Words in a cited example", "quote"),
        input("Id", "id"),
        input("Kafka key", "key"),
        input("Meta value", "meta", { placeholder: "ticket=4711" }),
        input("Cited landmark", "landmark", { placeholder: "number or id" }),
        commonFields(query),
        input("Confidence from, %", "min_confidence", percent),
        input("Confidence to, %", "max_confidence", percent)),
      h("div", { class: "row" },
        input("From", "since", { type: "datetime-local" }),
        input("Until", "until", { type: "datetime-local" }),
        h("button", { class: "primary push" }, "Search"))),
    h("div", { class: "card" }, list, said, more),
    h("p", { class: "soft" }, "Export all that matches: ", exported("csv", "CSV"), " · ", exported("jsonl", "JSON Lines")));
  load();
}

export function decision(main, { source, id }) {
  const [place, said] = [h("div"), status("note")];
  fill(main, h("h1", {}, "Decision"), said, place);
  reporting(said, "Looking it up…", async () => {
    const [result] = (await get("v1/decisions", { source, id: source ? null : id || "?", limit: 1 })).results;
    if (!result) throw new Error("The audit trail has no such decision. It may be older than the retention period.");
    const facts = {
      Time: new Date(result.time).toLocaleString([], { dateStyle: "full", timeStyle: "long" }),
      Id: result.id,
      Model: result.model && `${result.model.name} ${result.model.id}`,
      Source: sourceOf(result),
      "Kafka key": result.key,
      Meta: result.meta && JSON.stringify(result.meta),
      Feedback: result.feedback.flatMap((one) => [(one.label || one.labels) && `should be ${namesOf(result, one)}`, one.rating && `rated ${one.rating}`]).filter(Boolean).join(", "),
    };
    const rows = Object.entries(facts).map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]);
    fill(place, card(result), h("div", { class: "card" }, h("dl", {}, rows)));
  });
}
