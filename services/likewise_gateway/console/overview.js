// How a model has been doing. Every figure is a link to the search that finds it.

import { catalogue, get } from "./api.js";
import { exampleText } from "./changes.js";
import { field, fill, h, plural, reporting, select, status, when } from "./dom.js";
import { NONE, inWords, labelsOf } from "./labels.js";
import { go, hashOf } from "./place.js";
import { precisionCard } from "./precision.js";

const PERIODS = [["1", "The last hour"], ["24", "The last 24 hours"], ["168", "The last 7 days"], ["720", "The last 30 days"], ["all", "All time"]];
const KINDS = { answered: "answered", abstained: "not sure", rejected: "rejected" }; // with their outcomes in Search
const SHOWN = 12; // rows, before the rest are folded away

const size = (part) => part.answered + part.abstained + part.rejected;
const share = (count, of) => (count && count < of / 1000 ? "<0.1%" : `${(of ? (100 * count) / of : 0).toFixed(1)}%`);

function sized(element, side, fraction) {
  element.style[side] = `${100 * fraction}%`;
  return element;
}

function chart({ parts, versions, total }, link) {
  const most = Math.max(...parts.map(size));
  const column = (part) => {
    const words = `From ${when(part.since)}: ${Object.entries(KINDS).map(([kind, name]) => `${part[kind].toLocaleString()} ${name}`).join(", ")}`;
    const pieces = Object.keys(KINDS).map((kind) => part[kind] > 0 && sized(h("span", { class: kind }), "height", part[kind] / most));
    return size(part) ? h("a", { href: link({ since: part.since, until: part.until }), title: words, "aria-label": words }, pieces) : h("span");
  };
  const along = (time) => {
    const i = parts.findLastIndex(({ since }) => new Date(since) <= new Date(time));
    const [start, end] = [new Date(parts[i].since), new Date(parts[i].until)];
    return (i + (new Date(time) - start) / (end - start)) / parts.length;
  };
  const words = ({ model, version, time }) => `${model} ${version}, from ${when(time)}`;
  const tick = (one) => sized(h("a", { href: link({ model: one.version }), title: words(one), "aria-label": words(one) }, "▲"), "left", along(one.time));
  return h("section", { class: "card" },
    h("div", { class: "row first" }, h("h2", { class: "first" }, "Requests over time"),
      h("small", { class: "push legend" }, Object.entries(KINDS).map(([kind, name]) => [h("i", { class: kind }), name]))),
    h("small", {}, `${most.toLocaleString()} at most in one bar`),
    h("div", { class: "chart" }, parts.map(column)),
    h("div", { class: "ticks" }, versions.map(tick)),
    h("div", { class: "axis" }, h("small", {}, when(total.since)), h("small", {}, when(total.until))),
    versions.length > 0 && h("details", {}, h("summary", {}, `${plural(versions.length, "model version")}, marked ▲ above`),
      h("ul", { class: "items" }, versions.toReversed().map((one) => h("li", {}, h("a", { href: link({ model: one.version }) }, words(one)))))));
}

/** Each of `rows` is [what, count, link]. */
function table(title, rows, of, empty) {
  const row = ([what, count, href]) => h("li", {}, h("a", { href },
    h("span", {}, what), h("b", {}, count.toLocaleString()), h("small", {}, share(count, of)),
    h("div", { class: "bar" }, sized(h("span"), "width", count / rows[0][1]))));
  const list = (some) => h("ul", { class: "counts" }, some.map(row));
  return h("section", { class: "card" }, h("h2", { class: "first" }, title),
    rows.length ? list(rows.slice(0, SHOWN)) : h("p", { class: "soft" }, empty),
    rows.length > SHOWN && h("details", {}, h("summary", {}, `${rows.length - SHOWN} more`), list(rows.slice(SHOWN))));
}

function byVersion(versions, link, isOfOne) {
  const row = ({ model, version, answered, abstained, corrected, wrong }) => {
    const cell = (count, outcome, of) => h("td", {}, h("a", { href: link({ model: version, outcome }) }, count.toLocaleString()), of > 0 && h("small", {}, share(count, of)));
    const isLive = catalogue.find(model)?.id === version;
    return h("tr", {}, h("th", { scope: "row" }, !isOfOne && [h("bdi", {}, model), " "], h("code", { title: version }, version.slice(0, 8)), isLive && " live"),
      cell(answered + abstained, "decided"), cell(abstained, "not sure", answered + abstained), cell(corrected, "corrected"), cell(wrong, "wrong", corrected));
  };
  const rows = (some) => h("table", {},
    h("tr", {}, ["Version", "Decisions", "Not sure", "Corrected", "Wrong, of those"].map((title) => h("th", { scope: "col" }, title))), some.map(row));
  return versions.length > 1 && h("section", { class: "card" }, h("h2", { class: "first" }, "By version"),
    rows(versions.slice(0, SHOWN)),
    versions.length > SHOWN && h("details", {}, h("summary", {}, `${versions.length - SHOWN} more`), rows(versions.slice(SHOWN))));
}

function figures(found, model) {
  const { total, corrected, wrong } = found;
  const decided = total.answered + total.abstained;
  const link = (more) => hashOf("search", { model, since: total.since, until: total.until, ...more });
  const name = (labels, own = model) => h("bdi", {}, (!own && labels !== NONE && new Map(labelsOf()).get(labels)) || inWords(own, labels));
  const tile = (title, count, outcome, note) => h("a", { class: "card", href: link({ outcome }) }, h("small", {}, title), h("b", {}, count.toLocaleString()), h("small", {}, note));
  const outcome = "wrong";
  const example = (one) => [h("bdi", { class: "clip" }, exampleText(one)), h("small", {}, name(one.label, one.model), one.id && ` · ${one.id}`, !model && ` · ${one.model}`)];
  return [
    h("div", { class: "tiles" },
      tile("Decisions", decided, "decided"),
      tile("Not sure", total.abstained, "not sure", `${share(total.abstained, decided)} of decisions`),
      tile("Rejected", total.rejected, "rejected", `${share(total.rejected, size(total))} of requests`),
      tile("Corrected", corrected, "corrected", "or confirmed, by feedback"),
      tile("Wrong", wrong, "wrong", "corrected to another label")),
    chart(found, link),
    byVersion(found.by_version, link, model),
    h("div", { class: "columns" },
      table("Labels given", Object.entries(found.labels).sort((a, b) => b[1] - a[1]).map(([label, n]) => [name(label), n, link({ outcome: "answered", label })]), total.answered, "None."),
      h("div", {},
        table("Most often corrected", found.pairs.map(({ count, ...pair }) => [[name(pair.decided), " → ", name(pair.corrected_to)], count, link(pair)]), wrong, "No decision was corrected to another label."),
        table("Rejections by cause", Object.entries(found.rejections).map(([code, n]) => [code.replaceAll("_", " "), n, link({ code })]), total.rejected, "None."))),
    Object.keys(found.parents).length > 0 && h("div", { class: "columns" },
      table("Groups given", Object.entries(found.parents).map(([parent, n]) => [name(parent), n, link({ parent })]), decided),
      table("Routed by their group alone", Object.entries(found.by_parent).map(([parent, n]) => [name(parent), n, link({ parent, by_parent: true })]).sort((a, b) => b[1] - a[1]), total.abstained, "None.")),
    table("Examples most often behind corrected decisions", found.examples.map((one) => [example(one), one.count, link({ outcome, behind: one.behind })]), wrong, "None."),
  ];
}

export function overview(main, { model, hours = "168" }) {
  const [place, said] = [h("div"), status("note")];
  const choose = (name) => ({ onchange: ({ target }) => go("overview", { model, hours, [name]: target.value }) });
  fill(main,
    h("div", { class: "row first" }, h("h1", {}, "Overview"),
      h("div", { class: "row first push" },
        field("Model", select(choose("model"), [["", "All models"], ...catalogue.models.map(({ name }) => [name])], model)),
        field("Period", select(choose("hours"), PERIODS, hours)))),
    catalogue.models.filter((one) => one.shadow && (one.name === model || !model)).map(({ name }) =>
      h("p", { class: "given" }, h("bdi", {}, name), " has a shadow. ", h("a", { href: hashOf("shadow", { model: name }) }, "Compare the two"))),
    said, place);
  return reporting(said, "Counting…", async () => {
    const since = hours > 0 ? new Date(1000 * Math.floor(Date.now() / 1000 - 3600 * hours)).toJSON() : null;
    const found = await get("v1/overview", { model, since, utc_offset: -new Date().getTimezoneOffset() });
    if (!size(found.total)) return "There were no requests in this period.";
    const precisions = (await get("v1/precision")).filter((one) => (model ? one.model === model : one.checked || one.promised));
    const [tiles, ...rest] = figures(found, model);
    fill(place, tiles, precisions.map(precisionCard), rest);
  });
}
