// Searching and exporting the audit trail.

import { address, get, reachable } from "./api.js";
import { button, field, fill, h, plural, reporting, status } from "./dom.js";
import { commonFields, count, filter, line, valuesOf } from "./filters.js";
import { go, hashOf } from "./place.js";

const PAGE = 50;
// The filters that only links set.
const NARROWED = {
  code: (code) => `Cause: ${code.replaceAll("_", " ")}`,
  decided: (labels) => `Decided as ${labels}`,
  corrected_to: (labels) => `Corrected to ${labels}`,
  parent: (group) => `Under ${group}`,
  by_parent: () => "Routed by the group alone",
  behind: () => "One example behind them",
  wrong: (is) => (is === "false" ? "Confirmed" : "Corrected to another label"),
  question: () => "One text",
  shadow: (version) => `Also judged by ${version}`,
  agreed: (is) => (is === "false" ? "The shadow differs" : "The shadow agrees"),
  shadow_gave: (labels) => `The shadow gave ${labels}`,
  shadow_right: (is) => `The shadow is ${is === "false" ? "wrong" : "right"}`,
  shadow_rejected: (is) => `The shadow ${is === "false" ? "accepts" : "rejects"} it`,
  shadow_sample: (kind) => `In the random sample: ${kind.replace("_", " is ")}`,
  before: () => "Older than those in Live",
  after: () => "Since the pause",
};

/** The filters about a shadow go with it. */
const without = (query, name) => Object.fromEntries(Object.entries(query).filter(([own]) => own !== name && !(name === "shadow" && /^(shadow_|agreed)/.test(own))));

/** As a field of the type datetime-local takes it. */
function local(time) {
  const date = new Date(time);
  return time && new Date(date - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 19);
}

export function search(main, query, { kept }) {
  const input = (title, name, more) => field(title, h("input", { name, value: query[name], ...more }));
  const time = (title, name) => input(title, name, { type: "datetime-local", step: 1, value: local(query[name]) });
  const percent = { type: "number", min: 0, max: 100 };
  const [list, said, found, wanted] = [h("ul", { class: "list" }), status("note"), status("found"), filter(query)];
  const more = button("Older results", () => load(PAGE).then(() => list.children[kept.shown - PAGE]?.firstChild.focus()), { hidden: true });
  const exported = (format, name) => h("a", { href: address("v1/export", { ...wanted, format, before: kept.before }), download: true, onclick }, name);
  /** A link cannot say that it failed, and a large export must not pass through the page's memory. */
  const onclick = (event) => {
    event.preventDefault();
    reporting(unexported, "", async () => {
      await reachable().catch((error) => Promise.reject(new Error(`Not exported. ${error.message}`)));
      h("a", { href: event.target.href, download: true }).click();
    });
  };
  const [exports, unexported] = [h("small", { class: "push" }), status()];
  let before = kept.before ?? query.before;

  const load = (rows) => reporting(said, "Searching…", async () => {
    more.hidden = true; // or a second press would load the same page
    try {
      for (const goal = list.children.length + rows; list.children.length < goal && before !== null;) {
        const page = await get("v1/decisions", { ...wanted, before, limit: Math.min(500, goal - list.children.length) });
        kept.before ??= (page.results[0]?.seq ?? 0) + 1; // so that a return finds the same rows
        list.append(...page.results.map(line));
        before = page.next;
      }
    } finally {
      more.hidden = !before;
    }
    if (!found.hasChildNodes()) total();
    fill(exports, "Export: ", exported("csv", "CSV"), " · ", exported("jsonl", "JSON Lines"));
    kept.shown = list.children.length;
    return !kept.shown && "Nothing in the audit trail matches.";
  });
  const total = () => reporting(found, "Counting…", async () => {
    const [all, newer] = await Promise.all([count({ ...wanted, before: kept.before }), count({ ...wanted, after: kept.before - 1, before: query.before })]);
    return [h("b", {}, plural(all, "result")), " ", newer > 0 && button(`Show ${newer.toLocaleString()} newer`, () => go("search", query), { class: "small" })];
  });
  const narrowed = Object.entries(NARROWED).filter(([name]) => query[name]).map(([name, words]) => [
    h("input", { type: "hidden", name, value: query[name] }),
    h("a", { class: "badge", href: hashOf("search", without(query, name)), title: "Remove this filter" }, words(query[name]), " ×"),
  ]);
  const onsubmit = (event) => {
    event.preventDefault();
    go("search", valuesOf(event.target));
  };
  fill(main,
    h("h1", {}, "Search"),
    h("form", { class: "card", onsubmit },
      h("div", { class: "grid" },
        input("Words in the text", "text"),
        input("Words in an example", "quote"),
        input("Id", "id"),
        input("Kafka key", "key"),
        input("Meta value", "meta", { placeholder: "ticket=4711" }),
        input("Cited example", "landmark", { placeholder: "number or id" }),
        commonFields(query),
        h("div", { class: "range" }, input("Sure from %", "min_confidence", percent), input("to %", "max_confidence", percent))),
      h("div", { class: "row" }, time("From", "since"), time("Until", "until"), narrowed, h("button", { class: "primary push" }, "Search"))),
    h("div", { class: "card" },
      h("div", { class: "row first" }, found, exports),
      unexported, list, said, more));
  return load(kept.shown || PAGE);
}
