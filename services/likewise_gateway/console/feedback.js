// How a person answers a decision, and what they have answered so far.

import { give, stored } from "./api.js";
import { button, field, fill, h, oneAtATime, status } from "./dom.js";
import { confirmedUnder, givesSeveral, labelField, nameOf, namesOf } from "./labels.js";
import { markBox } from "./privacy.js";
import { labelChoice } from "./several.js";

const RATINGS = { "V.Good": "Very good", Good: "Good", Weak: "Weak", Bad: "Bad", Incoherent: "Incoherent" };

const labelsIn = ({ label, labels }) => (labels ?? [label]).toSorted();
const areSame = (a, b) => JSON.stringify(labelsIn(a)) === JSON.stringify(labelsIn(b));
const corrections = (result) => result.feedback.slice(result.feedback.findLastIndex(({ dismissed }) => dismissed) + 1).filter(({ label, labels }) => label || labels);
/** The labels that count, which are the last that were given, if any were. */
export const rightLabels = (result) => corrections(result).map(labelsIn).at(-1);
const lastRating = (result) => result.feedback.findLast(({ rating }) => rating)?.rating;
export const isDismissed = (result) => Boolean(result.feedback.findLast((one) => one.label || one.labels || one.dismissed != null)?.dismissed);

export function correctedBadge(result) {
  const labels = rightLabels(result);
  return labels && h("bdi", { class: "badge corrected" }, areSame({ labels }, result) ? "confirmed" : `corrected to ${namesOf(result, { labels })}`);
}

export function givenSoFar(result) {
  const labels = rightLabels(result);
  const earlier = new Set(corrections(result).filter((one) => !areSame(one, { labels })).map((one) => namesOf(result, one)));
  const by = result.feedback.findLast((one) => one.label || one.labels || one.dismissed)?.by;
  const says = by && [", says ", h("bdi", {}, by)];
  const parts = [
    labels && ["The right label is ", h("b", {}, h("bdi", {}, namesOf(result, { labels }))), earlier.size > 0 && [", in place of the earlier ", h("bdi", {}, [...earlier].join(", "))], says, ". "],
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

export function feedbackForm(result, onsaved) {
  const [said, marked] = [status(), status()]; // apart, so that a saved label hides no failed mark
  const [act, choice] = [oneAtATime(said), givesSeveral(result) && labelChoice(result, rightLabels(result))];
  const place = h("span");
  const offerLabels = () => fill(place, labelField({ required: !choice, maxlength: 200 }, result.model.name));
  const save = async (verdict, thanks) => {
    await answer(result, verdict).finally(onsaved);
    return thanks;
  };
  const onsubmit = (event) => {
    event.preventDefault();
    act("Saving…", async () => {
      const typed = place.firstChild.value;
      const { label, parents } = choice && !typed.trim() ? {} : confirmedUnder(typed, result);
      if (choice) choice.add(label);
      const verdict = choice ? { labels: choice.labels(), parents } : { label, parents };
      const thanks = await save(verdict, choice ? `Saved: ${namesOf(result, verdict)}.` : `Saved: the right label is ${nameOf(result, label)}.`);
      offerLabels().firstChild.focus({ preventScroll: true });
      return thanks;
    });
  };
  const rate = ([rating, name]) => button(name, () => act("Saving…", () => save({ rating }, `Saved: ${name.toLowerCase()}.`)));
  return h("details", {},
    h("summary", {}, "Correct or rate"),
    choice && [h("small", {}, "The labels that apply"), choice.element],
    h("form", { class: "row", onsubmit },
      field(choice ? "Another label" : "The right label", offerLabels()),
      h("label", { class: "check" }, markBox(result, oneAtATime(marked), onsaved), "Never quote this text"),
      h("button", {}, choice ? "Save labels" : "Save label")),
    h("div", { class: "row", role: "group", "aria-label": "Rate the explanation" },
      h("label", { class: "check" }, "The explanation is"), Object.entries(RATINGS).map(rate)),
    marked, said);
}
