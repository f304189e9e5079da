// How a decision or a rejection is shown, and how a person answers it.

import { give, linkTo, post, ranked, sourceOf } from "./api.js";
import { button, field, fill, h, reporting, status, when } from "./dom.js";
import { chart, citations, hints, isSparse, pairs, quoted } from "./evidence.js";
import { givesSeveral, labelField, meant, nameOf, namesOf } from "./labels.js";
import { message } from "./message.js";
import { percent, sureness } from "./percents.js";
import { markBox, privateBadge } from "./privacy.js";
import { labelChoice } from "./several.js";
import { sentences } from "./tree.js";

const STYLES = {
  basic: "The sentence quotes one example",
  multiplicative: "The sentence quotes several examples",
  contrastive: "The sentence also quotes an example of a rival label, if one matters",
};
const RATINGS = { "V.Good": "Very good", Good: "Good", Weak: "Weak", Bad: "Bad", Incoherent: "Incoherent" };

export function badge(result) {
  if (result.code) return h("span", { class: "badge rejected" }, "rejected");
  return h("bdi", { class: `badge${result.abstained ? " unsure" : ""}` }, namesOf(result), result.abstained && "? not sure");
}

export function line(result) {
  const text = h("bdi", { class: "clip" }, result.text ?? (result.payload || result.message));
  const outcome = h("span", {}, privateBadge(result), result.private && " ", badge(result), !result.code && !givesSeveral(result) && h("small", {}, ` ${percent(result.confidence)}`));
  return h("li", {}, h("a", { href: linkTo(result) }, h("small", { class: "stamp" }, when(result.time), h("br"), result.id === sourceOf(result) ? result.model?.name : result.id), text, outcome));
}

function role({ text, argument: { frame, predicate, span } }) {
  return ["The argument ", quoted(text, span), " of the predicate ", quoted(text, predicate), `, in the frame ${frame}`];
}

/** The decision and its reasons. A word of the text has one colour, which its partners share. */
export function reasons(result) {
  const spans = [...new Map(citations(result).flatMap(pairs).map(({ span }) => [span[0], span])).values()];
  const colour = (span) => spans.findIndex((other) => other[0] === span[0]);
  // A sparse model's runners-up are in its evidence. Its other scores are only doubt, spread evenly.
  const others = isSparse(result) ? [] : ranked(result).slice(1, 4).filter(([, score]) => score >= 0.01);
  return [
    h("div", { class: "row first" },
      badge(result),
      !givesSeveral(result) && nameOf(result) !== result.label && h("code", { class: "soft", title: "The label as programs get it" }, result.label),
      !givesSeveral(result) && h("b", {}, result.abstained ? "best guess" : sureness(result.confidence), `, ${percent(result.confidence)}`),
      others.length > 0 && h("small", {}, "next: ", others.map(([label, score]) => `${nameOf(result, label)} ${percent(score)}`).join(" · ")),
      privateBadge(result)),
    message(result, spans.map((span, i) => [span, i]), citations(result).map((one) => one.passage).filter(Boolean)),
    result.argument && h("p", { class: "soft" }, role(result)),
    result.truncated && h("p", { class: "soft" }, "The text was truncated, so the decision rests on part of it."),
    h("p", { class: "why" }, result.explanation.text),
    chart(result, colour),
    hints(result),
  ];
}

/** The same question again, which is a new request. */
function askAgain(result, changes) {
  const { text, argument, model, explanation } = result;
  const meta = { asked_again: result.meta?.asked_again ?? sourceOf(result) };
  const about = explanation.accepted || explanation.about === result.label ? null : explanation.about;
  return post("v1/explain", { text, argument, model: model.name, style: explanation.style, about, meta, ...changes });
}

function trees(result) {
  const place = status();
  const draw = async () => {
    const full = result.tree ? result : await askAgain(result, { trees: true });
    if (full.code) throw new Error(full.message);
    return [
      full.model.id !== result.model.id && "The model has changed since, so these are the examples that it cites now.",
      [full, ...citations(full)].map((one, i) => [h("small", {}, i ? `Example of ${namesOf(full, one)}` : "The text"), sentences(one.text, one.tree, one.landmark_passage)]),
    ];
  };
  const ontoggle = ({ target }) => target.open && !place.querySelector("svg") && reporting(place, "Asking…", draw);
  return h("details", { ontoggle }, h("summary", {}, "Dependency trees"), place);
}

/** A label corrects the decision itself, but a rating is of the explanation that is `shown()`. */
function feedback(result, shown, onmarked) {
  const [said, marked] = [status(), status()]; // apart, so that a saved label hides no failed mark
  const choice = givesSeveral(result) && labelChoice(result);
  const [label, list] = labelField({ required: !choice, maxlength: 200 }, result.model.name);
  const secret = markBox(result, (...work) => reporting(marked, ...work), onmarked);
  const save = (of, verdict, thanks) => reporting(said, "Saving…", () => give(of, verdict).then(() => thanks));
  const onsubmit = (event) => {
    event.preventDefault();
    const right = meant(label.value, result.model.name);
    if (!choice) return save(result, { label: right }, `Saved: the right label is ${nameOf(result, right)}.`);
    choice.add(right);
    label.value = "";
    save(result, { labels: choice.labels() }, `Saved: ${namesOf(result, { labels: choice.labels() })}.`);
  };
  const rate = ([rating, name]) => button(name, () => save(shown(), { rating }, `Saved: ${name.toLowerCase()}.`));
  return h("details", {},
    h("summary", {}, "Correct or rate"),
    choice && [h("small", {}, "The labels that apply"), choice.element],
    h("form", { class: "row", onsubmit },
      field(choice ? "Another label" : "The right label", [label, list]),
      h("label", { class: "check" }, secret, "Never quote this text"),
      h("button", {}, choice ? "Save labels" : "Save label")),
    h("div", { class: "row", role: "group", "aria-label": "Rate the explanation" },
      h("label", { class: "check" }, "The explanation is"), Object.entries(RATINGS).map(rate)),
    marked, said);
}

/** A whole result, with the means to question it. */
export function card(original) {
  if (original.code) {
    return h("section", { class: "card" },
      h("div", { class: "row first" }, badge(original), h("code", {}, original.code), privateBadge(original)),
      h("p", {}, original.message),
      original.payload && h("p", { class: "text soft" }, original.payload));
  }
  const [body, drawing, said] = [h("div"), h("div"), status()];
  let shown;
  const change = (changes) => reporting(said, "Asking…", async () => {
    const result = await askAgain(shown, { trees: true, ...changes });
    if (result.code) throw new Error(result.message);
    show(result);
    return result.model.id !== original.model.id && "The model has changed since. This is what it says now.";
  });
  const styles = Object.entries(STYLES).map(([style, title]) => button(style, () => change({ style }), { title }));
  const [label, list] = labelField({}, original.model.name, original.label);
  const showReasons = () => fill(body, reasons({ ...shown, private: original.private }));
  const show = (result) => {
    shown = result;
    showReasons();
    fill(drawing, trees(result));
    for (const one of styles) one.ariaPressed = one.textContent === result.explanation.style;
  };
  const onsubmit = (event) => {
    event.preventDefault();
    change({ about: meant(label.value, original.model.name) || null });
  };
  show(original);
  return h("section", { class: "card" },
    body,
    // An abstention has one style, and only a sparse model's answers "why not".
    h("form", { class: "row", onsubmit, hidden: original.abstained && !isSparse(original) },
      h("div", { role: "group", "aria-label": "Style of the sentence", hidden: original.abstained },
        h("small", {}, "Style of the sentence"), h("div", { class: "row first" }, styles)),
      h("div", { class: "push" }, field("Why not this label?", [label, list])),
      h("button", {}, "Ask why")),
    said, drawing, feedback(original, () => shown, showReasons));
}
