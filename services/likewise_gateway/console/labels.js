// Labels in words. People read a label's display name, but the label itself is what is sent.

import { catalogue } from "./api.js";
import { suggesting, wordsAt } from "./dom.js";

export const NONE = "(none)"; // no label fits the text
const NOTHING_FITS = "“nothing fits”";

// A label may be called "constructor".
export const lookUp = (names, label) => (names && Object.hasOwn(names, label) ? names[label] : null);

/** The [label, name] pairs of a served model, or of all. New labels are those that only feedback has given. */
export function labelsOf(name, withNew = false) {
  const models = catalogue.models.filter((model) => !name || model.name === name);
  return [...new Map(models.flatMap(({ labels, new_labels: given, names }) => [...labels, ...(withNew ? given : [])].map((label) => [label, lookUp(names, label) ?? label])))];
}

/** As the decision names it or else, as for a decision by an earlier release, as its model does now. */
export const nameOf = (result, label = result.label) =>
  lookUp(result.explanation.names, label) ?? lookUp(catalogue.find(result.model.name)?.names, label) ?? label;

/** A label of a served model in words, or several that are joined by " + ". */
export const inWords = (model, labels) => labels.split(" + ").map((label) => lookUp(catalogue.find(model)?.names, label) ?? (label === NONE ? NOTHING_FITS : label)).join(" + ");

/** Whether the model that decided gives any number of labels. */
export const givesSeveral = (result) => result.explanation.threshold != null;
/** The labels of a decision or of a citation, in words. An earlier release recorded only one. */
export const namesOf = (result, { label, labels } = result) => (labels ?? [label]).map((one) => nameOf(result, one)).join(" + ") || "no label";

/** Whether the model that decided finds commands. An earlier release did not record its task. */
export const findsCommands = (result) => result.task === "commands" || result.frames?.length > 0;

/** What a decision says, as the feedback that would confirm it. */
export function verdictOf(result) {
  const { label, labels, parent, frames } = result;
  const role = ({ role, span }) => ({ role, span });
  if (findsCommands(result)) return { frames: frames.map(({ frame, predicate, arguments: own }) => ({ frame, predicate, arguments: own.map(role) })) };
  if (givesSeveral(result)) return { labels };
  return { label, parents: parent && parentsOf(result.model.name, label).length > 1 ? { [label]: parent.label } : undefined };
}

/** A command's frames on one line, as commands/display.py gives them. */
export const onOneLine = (text, frames) =>
  frames.map((one) => `${one.frame}(${one.arguments.map(({ role, span }) => `${role} "${wordsAt(text, span)}"`).join(", ")})`).join("; ") || "no command";
/** Feedback on a result, in words. */
export const verdictInWords = (result, verdict) => (verdict.frames ? onOneLine(result.text, verdict.frames) : verdict.label === NONE ? NOTHING_FITS : namesOf(result, verdict));

/** The different [words, verdict] that some results stand for. */
export const answersOf = (results) => [...new Map(results.filter(({ code }) => !code).map((one) => [verdictInWords(one, verdictOf(one)), verdictOf(one)]))];

export const bare = (words) => words.normalize("NFKC").toLowerCase().replace(/[\s_-]+/g, " ").trim();

/** The label that was meant by typing a label or a display name, whatever the case, or else the words themselves. */
export function meant(typed, model, frame) {
  const words = typed.trim().replace(/\s+/g, " ");
  const tests = [([label]) => label === words, ([label]) => bare(label) === bare(words), ([, name]) => bare(name) === bare(words), ([label]) => frame && bare(label) === bare(`${frame}.${words}`)];
  const fitting = [labelsOf(model), labelsOf(model, true)].flatMap((known) => tests.map((test) => known.filter(test)));
  return fitting.find((found) => found.length === 1)?.[0][0] ?? words;
}

const NEAREST = 3; // labels

/** A sentence with the names that are spelt most like `typed`, or with the first few if none is like it. */
export function offering(typed, names) {
  const pairsOf = (words) => new Set([...` ${bare(words)}`].map((letter, i, all) => letter + (all[i + 1] ?? " ")));
  const wanted = pairsOf(typed);
  const likeness = (own) => [...own].filter((pair) => wanted.has(pair)).length / Math.sqrt(own.size * wanted.size);
  const near = names.map((name) => [name, likeness(pairsOf(name))]).filter(([, score]) => score > 0.3).sort((a, b) => b[1] - a[1]);
  const list = (some, type) => new Intl.ListFormat("en", { type }).format(some);
  if (near.length) return `Did you mean ${list(near.slice(0, NEAREST).map(([name]) => `"${name}"`), "disjunction")}?`;
  const rest = names.length - 2 * NEAREST;
  return names.length ? `It has ${list([...names.slice(0, 2 * NEAREST), ...(rest > 0 ? [`${rest} more`] : [])])}.` : "";
}

/** The label to save for a result. A new one has to be confirmed, since it is more often a slip. */
function confirmed(typed, { model: { name }, argument }) {
  const label = meant(typed, name, argument?.frame);
  if (!label) throw new Error("Type a label.");
  const isKnown = label === NONE || labelsOf(name, true).some(([known]) => known === label);
  const roles = catalogue.find(name)?.frames?.[argument?.frame];
  const lacking = !isKnown ? `The model ${name}` : roles && !roles.includes(label) && `The frame ${argument.frame}`;
  if (!lacking) return label;
  const others = offering(label, roles ?? labelsOf(name, true).map(([, shown]) => shown));
  if (confirm(`${lacking} has no label "${label}". ${others}\n\nSave "${label}" as a new label?`)) return label;
  throw new Error(`Not saved, since "${label}" is not a known label. ${others}`);
}

/** The groups that a label of a served model stands under. */
export const parentsOf = (model, label) => lookUp(catalogue.find(model)?.parents, label) ?? [];
const groupsOf = (model) => [...new Set(Object.values(catalogue.find(model)?.parents ?? {}).flat())];

/** The [parent, rest] of "Group / label", or else null and all that was typed. */
export function underGroup(typed, model) {
  const slashes = [...typed.matchAll(/\//g)].map(({ index }) => [typed.slice(0, index), typed.slice(index + 1)]);
  const isLabel = labelsOf(model, true).some(([known]) => known === meant(typed, model));
  const splits = isLabel ? [] : slashes.map(([group, rest]) => [groupsOf(model).find((one) => bare(one) === bare(group)), rest]);
  return splits.find(([group]) => group) ?? [null, typed];
}

/** As `confirmed`, but as a verdict, with any group that was typed. */
export function confirmedUnder(typed, result) {
  const { name } = result.model;
  const [parent, rest] = underGroup(typed, name);
  const label = confirmed(rest, result);
  const known = parentsOf(name, label);
  if (!parent && known.length > 1) throw new Error(`Type ${known.map((one) => `"${one} / ${label}"`).join(" or ")}.`);
  if (parent && known.length && !known.includes(parent) && !confirm(`"${label}" is under ${known.join(" and ")}. Put this text under ${parent}?`)) throw new Error("Not saved.");
  return parent ? { label, parents: { [label]: parent } } : { label };
}

/** A text field that suggests a model's labels by name. Read it through `meant`. With `except`, only those that the model gives. */
export function labelField(attributes, model, except) {
  const options = labelsOf(model, except === undefined).filter(([label]) => label !== except);
  const offers = ([label, name]) => {
    const parents = parentsOf(model, label);
    if (parents.length > 1 && except === undefined && !attributes.name) return parents.map((parent) => [`${parent} / ${label}`]);
    return [name !== label && meant(name, model) === label ? [name, label] : [label, parents.join(", ") || null]];
  };
  return suggesting(attributes, options.flatMap(offers));
}
