// What Live and Search share: the fields that filter results, and a result as a line of a list.

import { catalogue, get, linkTo, sourceOf } from "./api.js";
import { field, h, select, suggesting, when } from "./dom.js";
import { correctedBadge } from "./feedback.js";
import { givesSeveral, labelField, meant } from "./labels.js";
import { figure } from "./percents.js";
import { privateBadge } from "./privacy.js";
import { badge, textOf } from "./result.js";

const OUTCOMES = {
  all: {},
  decided: { rejected: false },
  answered: { abstained: false },
  "not sure": { abstained: true },
  corrected: { corrected: true },
  wrong: { wrong: true },
  rejected: { rejected: true },
};

export const commonFields = (query) => [
  field("Model", suggesting({ name: "model", value: query.model }, catalogue.models.map(({ name }) => [name]))),
  field("Label", labelField({ name: "label", value: query.label })),
  field("Outcome", select({ name: "outcome" }, Object.keys(OUTCOMES).map((name) => [name]), query.outcome)),
];

/** As they stand in a link. Its times are in UTC, so that it finds the same everywhere. */
export function valuesOf(form) {
  const { since, until, outcome, ...rest } = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]));
  return { ...rest, outcome: outcome === "all" ? "" : outcome, since: utc(since), until: utc(until) };
}

const utc = (time) => time && new Date(time).toJSON();

/** From a link's values to the API's. */
export function filter({ model: typed, label, outcome, since, until, min_confidence: least, max_confidence: most, before, ...rest }) {
  const names = catalogue.models.map(({ name }) => name);
  const model = names.includes(typed) ? typed : (names.find((name) => name.toLowerCase() === typed?.toLowerCase()) ?? typed);
  const share = (points) => points && points / 100;
  const bounds = { since: utc(since), until: utc(until), min_confidence: share(least), max_confidence: share(most) };
  return { ...rest, for_model: model, label: label && meant(label, catalogue.find(model)?.name), ...OUTCOMES[outcome], ...bounds, follow_up: false };
}

export const count = async (wanted) => (await get("v1/count", wanted)).count;

export function line(result) {
  const stamp = h("small", { class: "stamp" }, when(result.time), " ", h("br"), [result.model?.name, result.id !== sourceOf(result) && result.id].filter(Boolean).join(" · "));
  const sureness = !result.code && !givesSeveral(result) && h("small", {}, figure(result));
  const shadow = result.shadow && h("span", {}, h("small", {}, "shadow: "), badge(result.shadow));
  const outcome = h("span", { class: "outcome" }, privateBadge(result), badge(result), sureness, shadow, correctedBadge(result));
  return h("li", { "data-seq": result.seq }, h("a", { href: linkTo(result, result.shadow?.model.id) }, stamp, h("bdi", { class: "clip" }, textOf(result)), outcome));
}
