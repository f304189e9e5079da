// Groups of recent texts that the examples do not cover, to be named and taught.

import { catalogue, get, give } from "./api.js";
import { propose } from "./changes.js";
import { button, field, fill, h, oneAtATime, plural, reporting, select, status } from "./dom.js";
import { NONE, confirmedUnder, inWords, labelField } from "./labels.js";
import { go } from "./place.js";

const GROUPS = 20;
const TEXTS = 30; // of a group. Only what a reviewer can see is labelled
const PERIODS = [["1", "The last day"], ["7", "The last week"], ["30", "The last 30 days"]];

function card(model, { name, size, trend, nearest, texts, sources }) {
  const [place, said] = [h("div"), status()];
  const act = oneAtATime(said);
  const boxes = sources.slice(0, TEXTS).map((value) => h("input", { type: "checkbox", value, checked: true }));
  const [label, list] = labelField({ required: true, maxlength: 200, placeholder: name }, model);
  const saved = new Map(); // the feedback on each source

  async function save({ label: right, parents }) {
    const ticked = () => boxes.filter(({ checked }) => checked);
    const wanted = ticked().length;
    if (!wanted) throw new Error("Tick the texts that belong together.");
    fill(place);
    for (const box of ticked()) {
      const last = saved.get(box.value);
      try {
        if (last?.label !== right) saved.set(box.value, await give({ source: box.value }, { label: right, parents, seen: last ? [last.id] : [] }));
      } catch (error) {
        if (error.status !== 412) throw error;
        box.checked = false;
        box.parentElement.append(h("small", {}, error.cause.message));
      }
      box.disabled = true; // unticking would not take the label back
    }
    await catalogue.load();
    const own = ticked().map(({ value }) => saved.get(value).id);
    if (own.length && catalogue.find(model)?.teachable) propose(place, { model, corrections: own });
    const others = wanted > own.length ? ` Another reviewer has answered ${plural(wanted - own.length, "text")} meanwhile, and that stands.` : "";
    return `${plural(own.length, "text")} labelled as ${inWords(model, right)}. Until they are taught, they wait among the corrections.${others}`;
  }

  const labelAs = (right) => act("Saving…", async () => save(right()).catch((error) => {
    throw new Error(`${saved.size ? `${plural(saved.size, "label")} saved, and then: ` : ""}${error.message}`);
  }));
  const onsubmit = (event) => {
    event.preventDefault();
    labelAs(() => confirmedUnder(label.value, { model: { name: model } }));
  };
  const line = (box, i) => h("li", {}, h("label", { class: "check" }, box, h("bdi", { class: "clip" }, texts[i])),
    h("a", { href: `#/decision?${new URLSearchParams({ source: box.value })}` }, "decision"));
  return h("section", { class: "card" },
    h("h2", { class: "first" }, h("bdi", {}, name)),
    h("p", { class: "soft" }, `${plural(size, "text")} · ${trend} · nearest to `, h("bdi", {}, inWords(model, nearest))),
    h("details", {},
      h("summary", {}, h("bdi", { class: "clip" }, texts[0])),
      h("p", { class: "soft" }, texts.length > TEXTS ? `These are the ${TEXTS} most typical. ` : "", "Untick what does not belong."),
      h("ul", { class: "items", onchange: () => fill(place) }, boxes.map(line)),
      h("form", { class: "row", onsubmit },
        field("A new label, or one that exists", [label, list]),
        h("button", { class: "primary" }, "Label them"),
        nearest !== NONE && button(["Join to ", h("bdi", {}, inWords(model, nearest))], () => labelAs(() => confirmedUnder(nearest, { model: { name: model } }))),
        button("Nothing fits", () => labelAs(() => ({ label: NONE })))),
      said, place));
}

export function discover(main, query) {
  const names = catalogue.models.map(({ name }) => name);
  const [model, days] = [names.includes(query.model) ? query.model : names[0], PERIODS.some(([own]) => own === query.days) ? query.days : "7"];
  const [place, said] = [h("div"), status("note")];
  const choose = (key) => ({ onchange: ({ target }) => go("discover", { model, days, [key]: target.value }) });
  fill(main,
    h("div", { class: "row first" }, h("h1", {}, "Discover"),
      h("div", { class: "push" }, field("Period", select(choose("days"), PERIODS, days))),
      names.length > 1 && field("Model", select(choose("model"), names.map((name) => [name]), model))),
    said, place);
  return reporting(said, "Grouping the texts. The first time, this can take a minute…", async () => {
    const { texts, groups, overlaps } = await get("v1/groups", { model, since: new Date(Date.now() - days * 86_400_000).toISOString() });
    const pair = ({ labels }) => h("li", {}, h("bdi", {}, labels.map((label) => inWords(model, label)).join(" and ")));
    fill(place,
      groups.slice(0, GROUPS).map((group) => card(model, group)),
      overlaps.length > 0 && h("section", { class: "card" },
        h("h2", { class: "first" }, "Labels whose examples are so mixed that they should be one"), h("ul", { class: "items" }, overlaps.map(pair))));
    const found = groups.length ? `${plural(groups.length, "group")} that the examples do not cover${groups.length > GROUPS ? `, of which these are the first ${GROUPS}` : ""}` : "No group that the examples do not cover";
    return `${found}, among ${plural(texts, "text")} that nobody has labelled.`;
  });
}
