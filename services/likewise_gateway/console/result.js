// How a decision or a rejection is shown.

import { post, ranked, sourceOf } from "./api.js";
import { aboutField, frameReasons, markedFrames } from "./commands.js";
import { button, field, fill, h, lit, reporting, status } from "./dom.js";
import { chart, citations, colours, hints, isSparse } from "./evidence.js";
import { feedbackForm, givenSoFar } from "./feedback.js";
import { findsCommands, givesSeveral, labelField, labelsOf, meant, nameOf, namesOf, offering } from "./labels.js";
import { message } from "./message.js";
import { percent, verdict } from "./percents.js";
import { privateBadge } from "./privacy.js";
import { sentences } from "./tree.js";

const STYLES = {
  basic: "The sentence quotes one example",
  multiplicative: "The sentence quotes several examples",
  contrastive: "The sentence also quotes an example of a rival label, if one matters",
};

const fitsNone = (result) => result.doubts?.includes("fits_no_label");

export function badge(result) {
  if (result.code) return h("span", { class: "badge rejected" }, `rejected: ${result.code.replaceAll("_", " ")}`);
  if (result.abstained && result.parent?.abstained === false) return h("bdi", { class: "badge unsure" }, nameOf(result, result.parent.label), " / ", namesOf(result), "? not sure");
  if (fitsNone(result)) return h("span", { class: "badge unsure" }, findsCommands(result) ? "no command" : "nothing fits");
  const labels = result.frames?.length ? result.frames.map(({ frame }) => frame) : result.labels;
  return h("bdi", { class: `badge${result.abstained ? " unsure" : ""}` }, namesOf(result, { label: result.label, labels }), result.abstained && "? not sure");
}

/** One version's result, beside another's. */
export const side = (title, one) => h("div", {},
  h("small", {}, title, " "), badge(one), one.frames?.length > 0 && markedFrames(one), h("p", {}, one.code ? one.message : one.explanation.text));

/** Of a decision, or of the request that a rejection carries. */
export function textOf({ text, payload, payload_encoding: encoding }) {
  if (text != null) return text;
  if (encoding === "base64") return "(not text)";
  try {
    const request = JSON.parse(payload);
    return (typeof request.text === "string" ? request.text.trim() : payload) || "(no text)";
  } catch {
    return payload?.trim() || "(no text)";
  }
}

function role({ text, argument: { frame, predicate, span } }) {
  const marked = (own, kind) => lit(text, [[own, kind]], own);
  return ["The argument ", marked(span, "argument"), " of the predicate ", marked(predicate, "predicate"), `, in the frame ${frame}`];
}

function parents(result) {
  const groups = new Map([result.parent, ...Object.values(result.parents ?? {})].filter(Boolean).map((one) => [one.label, one]));
  return [...groups.values()].map((one) => h("p", { class: "parent" }, "Under ", h("b", {}, h("bdi", {}, nameOf(result, one.label))), `: ${verdict(one, "best guess")}`));
}

/** What came with the text. */
export const context = (result) => [
  result.fields && h("p", { class: "soft" }, Object.entries(result.fields).map(([name, value], i) => [i > 0 && " · ", h("bdi", {}, name), ": ", h("b", {}, h("bdi", {}, value))])),
  result.argument && h("p", { class: "soft" }, role(result)),
];

export function reasons(result, underText) {
  const [colour, isCommand] = [colours(result), result.frames?.length > 0];
  // A sparse model's runners-up are in its evidence. Its other scores are only doubt, spread evenly.
  const others = isSparse(result) ? [] : ranked(result).slice(1, 4).filter(([, score]) => score >= 0.01);
  return [
    h("div", { class: "row first" },
      badge(result),
      !givesSeveral(result) && nameOf(result) !== result.label && h("code", { class: "soft", title: "The label as programs get it" }, result.label),
      !givesSeveral(result) && !isCommand && !fitsNone(result) && h("b", {}, verdict(result, "best guess")),
      others.length > 0 && h("small", {}, "next: ", others.map(([label, score]) => `${nameOf(result, label)} ${percent(score)}`).join(" · ")),
      privateBadge(result),
      h("small", { class: "push", title: `Version ${result.model.id}` }, "by ", h("bdi", {}, result.model.name))),
    isCommand ? markedFrames(result) : message(result, colour.marks, citations(result).map((one) => one.passage).filter(Boolean)),
    parents(result),
    context(result),
    result.truncated && h("p", { class: "soft" }, "The text was truncated, so the decision rests on part of it."),
    givenSoFar(result),
    underText,
    findsCommands(result) && result.asked && result.asked !== result.explanation.about && h("p", { class: "soft" }, h("bdi", {}, result.asked), " is a role, and needs its frame first:"),
    isCommand ? frameReasons(result) : [h("p", { class: "why" }, result.explanation.text), chart(result, colour.of)],
    hints(result),
  ];
}

/** The same question again. That is a new request, so it names the `original`, and the lists leave it out. */
function askAgain(original, result, changes) {
  const { text, argument, fields, model, explanation } = result;
  const meta = { asked_again: sourceOf(original) };
  const about = result.asked ?? (explanation.accepted || explanation.about === result.label ? null : explanation.about);
  return post("v1/explain", { text, argument, fields, model: model.name, style: explanation.style, about, meta, ...changes });
}

function trees(original, result) {
  const place = status();
  const draw = async () => {
    const full = result.tree ? result : await askAgain(original, result, { trees: true });
    if (full.code) throw new Error(full.message);
    return [
      full.model.id !== result.model.id && "The model has changed since, so these are the examples that it cites now.",
      [full, ...citations(full).filter(({ tree }) => tree)].map((one, i) => [h("small", {}, i ? `Example of ${namesOf(full, one)}` : "The text"), sentences(one.text, one.tree, one.landmark_passage)]),
    ];
  };
  const ontoggle = ({ target }) => target.open && !place.querySelector("svg") && reporting(place, "Asking…", draw);
  return h("details", { ontoggle }, h("summary", {}, "Dependency trees"), place);
}

/** The field for "why not". Reading it throws if the model has no such label. */
function labelToAsk({ model, label, argument }) {
  const [input, list] = labelField({}, model.name, label);
  const read = () => {
    const [about, known] = [meant(input.value, model.name, argument?.frame), labelsOf(model.name)];
    if (!about || !known.length || known.some(([own]) => own === about)) return about;
    throw new Error(`The model has no label "${about}". ${offering(about, known.map(([, name]) => name))}`);
  };
  return { element: field("Why not this label?", [input, list]), read };
}

/** A whole result, with the means to question it. */
export function card(original) {
  if (original.code) {
    return h("section", { class: "card" },
      h("div", { class: "row first" }, badge(original), privateBadge(original)),
      h("p", { class: "text" }, h("bdi", {}, textOf(original))),
      h("p", {}, original.message),
      original.payload && h("details", {}, h("summary", {}, "The request as it was sent"), h("p", { class: "text long soft" }, original.payload)));
  }
  const [body, drawing, said] = [h("div"), h("div"), status()];
  let shown;
  /** `changes` is a function, since it may fail. */
  const change = (changes) => reporting(said, "Asking…", async (isLatest) => {
    const { about: asked = shown.asked, ...others } = changes();
    const result = await askAgain(original, shown, { trees: true, ...others, ...(asked !== undefined && { about: asked }) });
    if (result.code) throw new Error(result.message);
    if (isLatest()) {
      show({ ...result, asked });
      body.querySelector(".why")?.scrollIntoView({ block: "nearest" }); // on a phone, it lies far above the controls
    }
    return result.model.id !== original.model.id && "The model has changed since. This is what it says now.";
  });
  const styles = Object.entries(STYLES).map(([style, title]) => button(style, () => change(() => ({ style })), { title }));
  const about = (findsCommands(original) ? aboutField : labelToAsk)(original);
  const showReasons = () => fill(body, reasons({ ...shown, private: original.private, feedback: original.feedback, answer: original.answer }));
  const show = (result) => {
    shown = result;
    showReasons();
    fill(drawing, trees(original, result));
    for (const one of styles) one.ariaPressed = one.textContent === result.explanation.style;
  };
  const onsubmit = (event) => {
    event.preventDefault();
    change(() => ({ about: about.read() || null }));
  };
  show(original);
  return h("section", { class: "card" },
    body,
    // An abstention has one style, and only a sparse model's answers "why not".
    h("form", { class: "row", onsubmit, hidden: original.abstained && !isSparse(original) },
      h("div", { role: "group", "aria-label": "Style of the sentence", hidden: original.abstained },
        h("small", {}, "Style of the sentence"), h("div", { class: "row first" }, styles)),
      h("div", { class: "push" }, about.element),
      h("button", {}, "Ask why")),
    said, drawing, feedbackForm(original, showReasons));
}
