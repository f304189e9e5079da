// What the Ask page shows until there is a decision: what a model sorts, and examples to try.

import { get } from "./api.js";
import { button, fill, h, lit } from "./dom.js";
import { labelsOf } from "./labels.js";

const LISTED = 12; // labels

export function welcome(model, onpick) {
  const promise = "Its decision will appear here, with the examples that led to it.";
  if (!model) return h("p", { class: "note" }, `Type a text for the model to sort. ${promise}`);
  const names = labelsOf(model.name).map(([, name]) => name);
  const offers = h("div");
  const offer = (example) => {
    const marks = example.argument ? [[example.argument.span, "argument"], [example.argument.predicate, "predicate"]] : [];
    return button(lit(example.text, marks), () => onpick(example));
  };
  get("v1/examples", { model: model.name }).then((examples) => {
    fill(offers, examples.length > 0 && [h("h2", {}, "Try one of its examples"), h("div", { class: "row first examples" }, examples.map(offer))]);
  }, () => {}); // the page works without them
  return h("section", { class: "card welcome" },
    h("p", {}, "The model ", h("b", {}, h("bdi", {}, model.name)),
      model.commands ? " finds the commands in a sentence, and their arguments. Its frames are:" : model.frames ? ` gives a phrase in a sentence one of ${names.length} roles:` : ` sorts a text under one of ${names.length} labels:`),
    h("div", { class: "row" },
      names.slice(0, LISTED).map((name) => h("bdi", { class: "badge" }, name)),
      names.length > LISTED && h("small", {}, `and ${names.length - LISTED} more`)),
    offers,
    h("p", { class: "soft" }, promise));
}
