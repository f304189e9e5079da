// The precision that spot checks show, beside the one that was promised.

import { catalogue } from "./api.js";
import { propose } from "./changes.js";
import { field, h, plural } from "./dom.js";
import { hashOf } from "./place.js";

const percent = (share) => `${Number((100 * share).toFixed(1))}%`;

function calibrating({ model, promised }) {
  const [place, wanted] = [h("div"), h("input", { type: "number", required: true, min: 50, max: 99.9, step: 0.1, value: Number((100 * (promised ?? 0.9)).toFixed(1)) })];
  const onsubmit = (event) => {
    event.preventDefault();
    propose(place, { model, precision: Number((wanted.value / 100).toFixed(3)) });
  };
  return h("details", {}, h("summary", {}, "Calibrate on these spot checks"),
    h("form", { class: "row", onsubmit }, field("Precision to promise, in percent", wanted), h("button", {}, "Preview")), place);
}

export function precisionCard(one) {
  const { model, checked, measured, low, high, promised, stale } = one;
  const verdict = promised && (high < promised ? "The promise is broken." : low >= promised ? "The promise is kept." : "More spot checks will tell whether it is kept.");
  return h("section", { class: "card precision" },
    h("h2", { class: "first" }, "Precision of ", h("bdi", {}, model)),
    h("p", {}, checked
      ? [h("b", {}, percent(measured)), ` of ${plural(checked, "spot check")} are right, so probably ${percent(low)} to ${percent(high)} of all that is routed.`]
      : ["No routed decision has had a spot check yet. They are given in ", h("a", { href: hashOf("review", { model }) }, "Review"), "."]),
    promised && h("p", {}, `It promises ${percent(promised)}. `, h("b", {}, verdict)),
    stale && h("p", {}, "It has been taught much since it was calibrated, so it should be calibrated again."),
    checked > 0 && catalogue.find(model)?.teachable && calibrating(one));
}
