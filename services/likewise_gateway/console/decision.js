// One result, at an address of its own.

import { catalogue, get, sourceOf } from "./api.js";
import { fill, h, reporting, status } from "./dom.js";
import { hashOf } from "./place.js";
import { card, side } from "./result.js";

const find = async (wanted) => (await get("v1/decisions", { ...wanted, limit: 1 })).results[0];

export function decision(main, { source, id, shadow }) {
  const [place, said] = [h("div"), status("note")];
  fill(main, h("h1", {}, "Decision"), said, place);
  return reporting(said, "Looking it up…", async () => {
    const linked = await find({ source, shadow, id: source ? null : id || "?" });
    if (!linked) throw new Error("The audit trail has no such decision. It may be older than the retention period.");
    // A follow-up question has no identity of its own.
    const result = (linked.meta?.asked_again && (await find({ source: linked.meta.asked_again }))) || linked;
    const facts = {
      Time: new Date(result.time).toLocaleString([], { dateStyle: "full", timeStyle: "long" }),
      Id: result.id,
      Model: result.model && `${result.model.name} ${result.model.id}`,
      Source: sourceOf(result),
      "Kafka key": result.key,
      Meta: result.meta && JSON.stringify(result.meta),
    };
    const rows = Object.entries(facts).map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]);
    fill(place,
      result.shadow && h("section", { class: "card columns" }, side("Live", result), side(`Shadow ${shadow}`, result.shadow)),
      card(result),
      h("div", { class: "card" }, h("dl", {}, rows)),
      catalogue.models.some(({ managed }) => managed) && h("p", {}, h("a", { href: hashOf("erase", { source: sourceOf(result) }) }, "Erase this request, or its sender")));
  });
}
