// How a person answers a decision, and what they have answered so far.

import { give, stored } from "./api.js";
import { button, field, fill, h, oneAtATime, status } from "./dom.js";
import { frameEditor } from "./frames.js";
import { confirmedUnder, findsCommands, givesSeveral, labelField, namesOf, verdictInWords, verdictOf } from "./labels.js";
import { markBox } from "./privacy.js";
import { labelChoice } from "./several.js";

const RATINGS = { "V.Good": "Very good", Good: "Good", Weak: "Weak", Bad: "Bad", Incoherent: "Incoherent" };

const labelsIn = ({ label, labels }) => (labels ?? [label]).toSorted();
const gist = (one) => JSON.stringify(one.frames ?? labelsIn(one));
const areSame = (a, b) => gist(a) === gist(b);
const givesLabel = ({ label, labels }) => label || labels;
const corrections = (result) => result.feedback.slice(result.feedback.findLastIndex(({ dismissed }) => dismissed) + 1).filter(givesLabel);
/** The correction that counts, which is the last, if there is one. */
export const correction = (result) => corrections(result).at(-1);
export const rightLabels = (result) => corrections(result).map(labelsIn).at(-1);
const lastRating = (result) => result.feedback.findLast(({ rating }) => rating)?.rating;
export const isDismissed = (result) => Boolean(result.feedback.findLast((one) => givesLabel(one) || one.dismissed != null)?.dismissed);

/** The verdict that takes a dismissal back. That cancelled the label before it, which is therefore given again. */
export function undismissal(result) {
  const { label, labels, parents, frames, spot_check, trial } = result.feedback.findLast((one) => givesLabel(one) || one.dismissed === false) ?? {};
  if (!(label || labels)) return { dismissed: false };
  return { ...(frames ? { frames } : labels ? { labels } : { label }), parents, spot_check, trial };
}

export function correctedBadge(result) {
  const right = correction(result);
  if (!right) return null;
  const isConfirmed = areSame(right, right.frames ? verdictOf(result) : { label: result.label, labels: result.labels });
  return h("bdi", { class: "badge corrected" }, isConfirmed ? "confirmed" : right.frames ? "corrected" : `corrected to ${namesOf(result, right)}`);
}

export function givenSoFar(result) {
  const right = correction(result);
  const earlier = new Set(corrections(result).filter((one) => !areSame(one, right)).map((one) => verdictInWords(result, one)));
  const by = result.feedback.findLast((one) => givesLabel(one) || one.dismissed)?.by;
  const says = by && [", says ", h("bdi", {}, by)];
  const parts = [
    right && [`The right ${right.frames ? "reading" : "label"} is `, h("b", {}, h("bdi", {}, verdictInWords(result, right))), earlier.size > 0 && [", in place of the earlier ", h("bdi", {}, [...earlier].join(", "))], says, ". "],
    isDismissed(result) && ["Dismissed", says, ". "],
    lastRating(result) && ["The explanation is rated ", h("b", {}, RATINGS[lastRating(result)].toLowerCase()), "."],
  ];
  return parts.some(Boolean) && h("p", { class: "given" }, parts);
}

/** Store a verdict. It overrules an answer that the page has not shown only if the reviewer says so. */
export async function answer(result, verdict) {
  try {
    await give(result, { ...verdict, seen: result.feedback.map(({ id }) => id).slice(-1000) });
  } catch (error) {
    if (error.status !== 412) throw error;
    result.feedback = (await stored(result)).feedback;
    if (!confirm(`${error.cause.message} Overrule that?`)) throw error;
    await give(result, verdict);
  }
}

/** The fields for a result's right answer. `verdict` reads them, and throws if the reviewer cancels a new label. */
export function answerFields(result, keyed = false) {
  if (findsCommands(result)) return frameEditor(result, correction(result)?.frames);
  const choice = givesSeveral(result) && labelChoice(result, rightLabels(result), keyed);
  const [place, parents] = [h("span"), {}]; // of the labels that were typed with one
  const clear = () => fill(place, labelField({ required: !choice, maxlength: 200 }, result.model.name)).firstChild;
  const addTyped = () => {
    const typed = place.firstChild.value.trim() && confirmedUnder(place.firstChild.value, result);
    if (typed) choice.add(typed.label);
    Object.assign(parents, typed.parents);
    place.firstChild.value = "";
  };
  const verdict = () => (choice ? (addTyped(), { labels: choice.labels(), parents }) : confirmedUnder(place.firstChild.value, result));
  clear();
  return { element: choice.element, choice, typed: place, addTyped, clear, verdict };
}

export function feedbackForm(result, onsaved) {
  const [said, marked] = [status(), status()]; // apart, so that a saved label hides no failed mark
  const [act, fields] = [oneAtATime(said), answerFields(result)];
  const save = async (verdict, thanks) => {
    await answer(result, verdict).finally(() => {
      undo.hidden = !isDismissed(result);
      onsaved();
    });
    return thanks;
  };
  const onsubmit = (event) => {
    event.preventDefault();
    act("Saving…", async () => {
      const verdict = fields.verdict();
      const thanks = await save(verdict, `Saved: ${fields.element ? "" : "the right label is "}${verdictInWords(result, verdict)}.`);
      fields.clear?.().focus({ preventScroll: true });
      return thanks;
    });
  };
  const rate = ([rating, name]) => button(name, () => act("Saving…", () => save({ rating }, `Saved: ${name.toLowerCase()}.`)));
  const undo = button("Undo the dismissal", () => act("Saving…", () => save(undismissal(result), "The dismissal is taken back.")), { hidden: !isDismissed(result) });
  return h("details", {},
    h("summary", {}, "Correct or rate"),
    fields.choice && h("small", {}, "The labels that apply"),
    fields.element,
    h("form", { class: "row", onsubmit },
      fields.typed && field(fields.choice ? "Another label" : "The right label", fields.typed),
      h("label", { class: "check" }, markBox(result, oneAtATime(marked), onsaved), "Never quote this text"),
      h("button", {}, !fields.typed ? "Save the commands" : fields.choice ? "Save labels" : "Save label"), undo),
    h("div", { class: "row", role: "group", "aria-label": "Rate the explanation" },
      h("label", { class: "check" }, "The explanation is"), Object.entries(RATINGS).map(rate)),
    marked, said);
}
