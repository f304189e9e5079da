// The examples behind a decision, as bars that add up.

import { h, lit, wordsAt } from "./dom.js";
import { ranked } from "./api.js";
import { amend, exampleText } from "./changes.js";
import { NONE, findsCommands, givesSeveral, nameOf, namesOf } from "./labels.js";
import { isLong } from "./message.js";
import { apportion, sum, votes } from "./percents.js";

const PAIRS = 3; // of each example: with more, every word of a short text is lit
const WORDS = 4; // phrases

/** The landmarks to show. A rival without a share is in `opposing` for programs, and not in the sentence. */
export function citations({ explanation: why }) {
  const all = [...(why.evidence ?? []), ...why.supporting, ...why.opposing.filter(({ share }) => share !== 0), ...why.nearest];
  return [...new Map(all.map((one) => [one.landmark, one])).values()];
}

export const isSparse = ({ explanation: why }) => why.evidence?.length > 0;
// Where the point is that a text differs from an example, their few matching words would mislead.
export const pairs = (one) => (one.similarity < one.usual_similarity || !one.text ? [] : one.matches.slice(0, PAIRS));
export const quoted = (text, span) => h("q", {}, h("bdi", {}, wordsAt(text, span)));

/** A word of the text has one colour, which its partners share. */
export function colours(result) {
  const spans = [...new Map(citations(result).flatMap(pairs).map(({ span }) => [span[0], span])).values()];
  const isFree = ([start, end]) => spans.every((other) => other[1] <= start || end <= other[0]);
  const carriers = (citations(result)[0]?.words ?? []).flatMap((one) => one.spans).filter(isFree);
  return { marks: [...spans.map((span, i) => [span, i]), ...carriers.map((span) => [span, "carrier"])], of: (span) => spans.findIndex((other) => other[0] === span[0]) };
}

const row = (what, figure, kind = "citation") => h("div", { class: kind }, h("div", {}, what), figure);
const rounded = (share) => `${Math.round(100 * Math.max(0, share))}%`;

function meter(figure, percent, tone, kind = "bar") {
  const bar = h("span", { class: tone });
  bar.style.width = `${percent}%`;
  return h("div", { class: "meter" }, h("div", { class: kind }, percent > 0 && bar), h("b", {}, figure));
}

function kindOf(result, { argument, label }) {
  const [word, phrase] = findsCommands(result) && label.endsWith(NONE) ? ["only its word ", "only its phrase "] : ["predicate ", "argument "];
  return argument.frame === "(predicate)" ? word : phrase;
}

function example(result, one, colour) {
  const query = new URLSearchParams({ model: result.model.id, landmark: one.landmark });
  const words = one.words?.slice(0, WORDS) ?? [];
  const unequal = pairs(one).filter((match) => !words.length || match.word.toLowerCase() !== match.landmark_word.toLowerCase());
  const facts = [
    (!one.share || givesSeveral(result)) && h("b", {}, h("bdi", {}, namesOf(result, one))), // else it is in the heading
    one.kind && one.kind !== "example" && `the label's ${one.kind}`,
    one.argument && [kindOf(result, one), quoted(one.text, one.argument.span)],
    `${rounded(one.similarity)} alike${isSparse(result) ? "" : `, usually ${rounded(one.usual_similarity)}`}`,
    words.length > 0 && words.map(({ text, contribution }, i) => [i > 0 && ", ", h("bdi", {}, text), ` ${rounded(contribution)}`]),
    one.fields?.map(({ name, same, contribution }, i) => [i > 0 && ", ", same && "same ", h("bdi", {}, name), ` ${Math.round(100 * contribution) || 0}%`]),
    unequal.length > 0 && h("bdi", {}, unequal.map((match) => `${match.word} ~ ${match.landmark_word}`).join(", ")),
    h("a", { href: `#/search?${query}`, title: "Decisions that cite it" }, one.id ?? `example ${one.landmark}`),
  ];
  const marks = (side) => pairs(one).map((match) => [match[side], colour(match.span)]);
  const passage = isLong(one.text) ? one.landmark_passage : null; // an earlier release cited whole texts
  return [
    h("p", {}, one.text && !one.private ? lit(one.text, marks("landmark_span"), passage ?? undefined) : h("i", {}, exampleText(one))),
    isLong(result.text) && one.passage && h("p", { class: "soft" }, "is like ", h("q", {}, lit(result.text, marks("span"), one.passage))),
    h("small", {}, facts.filter(Boolean).map((fact, i) => [i > 0 && " · ", fact])),
    amend(result, one),
  ];
}

const figure = (points) => `${points || "<1"}%`;

/** A command's example is one word or phrase of it, and "(none)" is said only of that. */
function claim(result, label) {
  if (!(findsCommands(result) && label.endsWith(NONE))) return ["for ", h("bdi", {}, nameOf(result, label))];
  return label === NONE ? "that the word is no command" : "that the phrase is no argument";
}

function oneLabel(result, describe) {
  return votes(result.explanation.evidence).map(({ label, voters, total, parts }) => [
    h("h2", { class: "vote" }, h("span", {}, "Evidence ", claim(result, label)), h("span", {}, figure(total))),
    voters.map((one, i) => row(describe(one), meter(figure(parts[i]), parts[i], label === result.label ? "for" : "rival"))),
  ]);
}

/** A voter's share counts for each of its labels. */
function severalLabels(result, describe) {
  const { evidence, threshold } = result.explanation;
  const parts = apportion(100, evidence.map(({ share }) => share));
  const tone = (labels) => (labels.some((label) => result.labels.includes(label)) ? "for" : "rival");
  const scored = ranked(result).filter(([, score]) => score > 0).map(([label]) => [label, sum(parts.filter((_, i) => evidence[i].labels.includes(label)))]);
  return [
    scored.length > 0 && h("h2", {}, `A label needs ${rounded(threshold)} of the evidence`),
    scored.map(([label, points]) => row(h("bdi", {}, nameOf(result, label)), meter(figure(points), points, tone([label])), "sum")),
    h("h2", {}, "Evidence"),
    evidence.map((one, i) => row(describe(one), meter(figure(parts[i]), parts[i], tone(one.labels)))),
  ];
}

function shares(result, describe) {
  const others = citations(result).filter(({ share }) => !share);
  return [
    (givesSeveral(result) ? severalLabels : oneLabel)(result, describe),
    others.length > 0 && h("h2", {}, "For comparison only"),
    others.map((one) => row(describe(one), h("small", { class: "meter" }, "no say in the decision"))),
  ];
}

function weights(result, describe) {
  const { ranking, about, remainder } = result.explanation;
  // In hundredths, so that the total is the sum of what is printed.
  const rows = citations(result).map((one) => [describe(one), Math.round(100 * one.relevance)]);
  if (remainder != null) { // an earlier release did not record it
    rows.push(["All other examples", Math.round(100 * remainder), "sum"]);
    rows.push([h("b", {}, "Total"), sum(rows.map(([, weight]) => weight)), "sum total"]);
  }
  const greatest = Math.max(1, ...rows.map(([, weight]) => Math.abs(weight)));
  const signed = (weight) => {
    const [sign, tone, size] = weight < 0 ? ["−", "against", -weight] : ["+", "for", weight];
    return meter(`${sign}${(size / 100).toFixed(2)}`, (50 * size) / greatest, tone, "bar signed");
  };
  return [
    h("h2", {}, "Weight for (+) or against (−) ", h("bdi", {}, nameOf(result, ranking === "paper" ? result.label : about))),
    rows.map(([what, weight, kind]) => row(what, signed(weight), kind)),
  ];
}

/** `colour` gives the colour of a word of the text, from its span. */
export function chart(result, colour) {
  return citations(result).length > 0 && (isSparse(result) ? shares : weights)(result, (one) => example(result, one, colour));
}

export function hints(result) {
  const cites = citations(result).length > 0;
  const dense = cites && !isSparse(result);
  const terms = [
    result.abstained ? ["Not sure", "the text is left to a person, and the sentence says why"] : !givesSeveral(result) && ["Sure", `how likely the label is to be right${isSparse(result) ? ", given how alike the examples are and how far they agree" : ""}`],
    isSparse(result) && ["Evidence", "the training examples that made the whole decision, each with its share of the vote"],
    dense && ["Weight", "how far a training example moved the decision"],
    cites && ["Alike", `how close an example is to the text${isSparse(result) ? ", and how much of that each word gives" : ""}; matching words have the same colour`],
    dense && ["Usually", "how close that example is to an average text"],
  ];
  return h("ul", { class: "hints" }, terms.filter(Boolean).map(([term, hint]) => h("li", {}, h("b", {}, term), `: ${hint}.`)));
}
