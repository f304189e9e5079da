// How a person answers a decision, and what they have answered so far.

import { catalogue, give, stored } from "./api.js";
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
/** The correction that counts for its text, which may have been given on an equal one. */
export const correction = ({ answer }) => (answer && givesLabel(answer) ? answer : null);
export const rightLabels = (result) => (correction(result) ? labelsIn(result.answer) : undefined);
const lastRating = (result) => result.feedback.findLast(({ rating }) => rating)?.rating;
export const isDismissed = ({ answer }) => Boolean(answer?.dismissed);

async function refresh(result) {
  const { feedback, answer } = await stored(result);
  Object.assign(result, { feedback, answer });
}

/** Take a dismissal back. That cancelled the label of its decision, which is therefore given again. */
export async function undismiss(result) {
  const dismissed = await stored(result.answer);
  const last = dismissed.feedback.findLast((one) => givesLabel(one) || one.dismissed === false);
  await give(result, { dismissed: false });
  await refresh(result);
  if (!last || !givesLabel(last) || Date.parse(result.answer?.given_at) >= Date.parse(last.given_at)) return;
  const { label, labels, frames, parents, spot_check, trial, by = null } = last;
  await give(dismissed, { ...(frames ? { frames } : labels ? { labels } : { label }), parents, spot_check, trial, by });
  await Promise.all([refresh(result), catalogue.load()]);
}

/** By the feedback on this very decision, as a search goes. */
export function correctedBadge(result) {
  const right = corrections(result).at(-1);
  if (!right) return null;
  const isConfirmed = areSame(right, right.frames ? verdictOf(result) : { label: result.label, labels: result.labels });
  return h("bdi", { class: "badge corrected" }, isConfirmed ? "confirmed" : right.frames ? "corrected" : `corrected to ${namesOf(result, right)}`);
}

export function givenSoFar(result) {
  const right = correction(result);
  const earlier = new Set(corrections(result).filter((one) => right && !areSame(one, right)).map((one) => verdictInWords(result, one)));
  const by = result.answer?.by;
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
    await give(result, { ...verdict, seen: result.answer ? [result.answer.id] : [] });
  } catch (error) {
    if (error.status !== 412) throw error;
    await refresh(result);
    if (!confirm(`${error.cause.message} Overrule that?`)) throw error;
    await give(result, verdict);
  }
  if (!verdict.rating) await catalogue.load(); // for its new labels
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
  const show = () => {
    undo.hidden = !isDismissed(result);
    onsaved();
  };
  const save = (verdict, thanks) => answer(result, verdict).finally(show).then(() => thanks);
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
  const undo = button("Undo the dismissal", () => act("Saving…", () => undismiss(result).finally(show).then(() => "The dismissal is taken back.")), { hidden: !isDismissed(result) });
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
