// Labels in words. People read a label's display name, but the label itself is what is sent.

import { catalogue } from "./api.js";
import { suggesting } from "./dom.js";

// A label may be called "constructor".
const lookUp = (names, label) => (names && Object.hasOwn(names, label) ? names[label] : null);

/** The [label, name] pairs of a served model, or of all. */
export function labelsOf(name) {
  const models = catalogue.models.filter((model) => !name || model.name === name);
  return [...new Map(models.flatMap(({ labels, names }) => labels.map((label) => [label, lookUp(names, label) ?? label])))];
}

/** As the decision names it or else, as for a decision by an earlier release, as its model does now. */
export const nameOf = (result, label = result.label) =>
  lookUp(result.explanation.names, label) ?? lookUp(catalogue.find(result.model.name)?.names, label) ?? label;

/** A label of a served model in words, or several that are joined by " + ". */
export const inWords = (model, labels) => labels.split(" + ").map((label) => lookUp(catalogue.find(model)?.names, label) ?? label).join(" + ");

/** Whether the model that decided gives any number of labels. */
export const givesSeveral = (result) => result.explanation.threshold != null;
/** The labels of a decision or of a citation, in words. An earlier release recorded only one. */
export const namesOf = (result, { label, labels } = result) => (labels ?? [label]).map((one) => nameOf(result, one)).join(" + ") || "no label";

/** The label that was meant by typing a label or a display name. */
export function meant(typed, model) {
  const [words, known] = [typed.trim(), labelsOf(model)];
  const named = known.filter(([, name]) => name.toLowerCase() === words.toLowerCase());
  return named.length === 1 && !known.some(([label]) => label === words) ? named[0][0] : words;
}

/** A text field that suggests a model's labels by name. Read it through `meant`. */
export function labelField(attributes, model, except) {
  const options = labelsOf(model).filter(([label]) => label !== except);
  return suggesting(attributes, options.map(([label, name]) => (name !== label && meant(name, model) === label ? [name, label] : [label])));
}
