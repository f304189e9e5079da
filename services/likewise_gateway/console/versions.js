// A model's stored versions and its trials, with the means to try, promote and roll back.

import { catalogue, get } from "./api.js";
import { propose } from "./changes.js";
import { button, field, fill, h, reporting, select, status, when } from "./dom.js";
import { go, hashOf } from "./place.js";
import { pastTrials, trialNote } from "./shadow.js";

const SHOWN = 8; // versions, before the rest are folded away. Each lesson makes one

export function versions(main, query) {
  const names = catalogue.models.filter(({ stored }) => stored).map(({ name }) => name);
  if (!names.length) {
    return fill(main, h("h1", {}, "Versions"), h("div", { class: "card note" }, "No model is served from a store. ", h("code", {}, "likewise models add"), " makes one."));
  }
  const model = names.includes(query.model) ? query.model : names[0];
  const { managed } = catalogue.find(model);
  const [list, place, trials, said] = [h("div"), h("div"), h("div"), status("note")];
  const share = h("input", { type: "number", required: true, min: 0.1, max: 100, step: "any", value: 10, oninput: () => fill(place) });

  function line({ id, added, state, rollback, share: judging, changes, promise }, trial) {
    const offer = (name, request) => button(`${name}…`, () => share.reportValidity() && propose(place, { model, version: id, ...request() }, load, request().action === "promote" && trial.version === id && trialNote(trial)), { class: "small" });
    const facts = [`added ${when(added)}`, changes ?? "trained", promise];
    return h("li", {},
      h("div", {},
        h("a", { href: hashOf("search", { model: id }), title: "Its decisions" }, h("code", {}, id)), " ",
        h("span", { class: `badge${state === "current" ? "" : " private"}` }, state === "current" ? "live" : state), " ",
        judging && h("a", { class: "badge unsure", href: hashOf("shadow", { model }) }, `shadow, on ${+(100 * judging).toFixed(2)}%`),
        h("br"), h("small", {}, facts.filter(Boolean).join(" · "))),
      managed && state !== "current" && h("div", { class: "row first" },
        judging ? offer("End the trial", () => ({ action: "shadow", share: 0 })) : offer("Start a trial", () => ({ action: "shadow", share: share.value / 100 })),
        rollback ? offer("Roll back to it", () => ({ action: "rollback" })) : offer("Promote", () => ({ action: "promote" }))));
  }

  const load = () => reporting(said, "Loading…", async () => {
    const [all, trial] = await Promise.all([get("v1/versions", { model }), get("v1/shadow", { model, limit: 0 })]);
    const matters = (one, i) => i < SHOWN || one.state !== "retired" || one.rollback || one.share;
    const [first, rest] = [true, false].map((wanted) => all.filter((one, i) => Boolean(matters(one, i)) === wanted));
    const items = (some) => h("ul", { class: "items" }, some.map((one) => line(one, trial)));
    fill(list,
      items(first),
      rest.length > 0 && h("details", {}, h("summary", {}, `${rest.length} more`), items(rest)),
      managed && all.length > 1 && h("div", { class: "row" }, field("A new trial's share of the traffic, in percent", share)),
      h("p", { class: "soft" }, h("code", {}, "likewise models add"), " stores a new version.", !managed && [" To switch versions from here, use ", h("code", {}, "likewise up --teaching"), "."]));
    fill(trials, pastTrials(trial, "Trials"));
  });
  fill(main,
    h("div", { class: "row first" }, h("h1", {}, "Versions"),
      h("div", { class: "push" }, field("Model", select({ onchange: ({ target }) => go("versions", { model: target.value }) }, names.map((name) => [name]), model)))),
    h("section", { class: "card" }, list, said, place),
    trials,
    managed && h("p", {}, h("a", { href: "#/erase" }, "Erase a person"), " from all versions and from the audit trail."));
  return load();
}
