// One text in Review, with the means to answer it by keyboard.

import { catalogue, ranked } from "./api.js";
import { button, field, fill, h } from "./dom.js";
import { citations, isSparse } from "./evidence.js";
import { answer, answerFields, givenSoFar, isDismissed, rightLabels, undismiss } from "./feedback.js";
import { NONE, answersOf, findsCommands, nameOf, parentsOf, verdictInWords, verdictOf } from "./labels.js";
import { message } from "./message.js";
import { figure, percent } from "./percents.js";
import { markBox, privateBadge } from "./privacy.js";
import { context, reasons, side } from "./result.js";

const FEW = 8; // labels

/** The [label, score, parent] to choose from, with a parent only where there is a choice. A sparse model's labels without a vote tie, so of many none is offered. */
function offered(result, right = []) {
  const scored = ranked(result).filter(([label]) => !isSparse(result) || result.explanation.evidence.some((one) => one.label === label));
  const model = catalogue.find(result.model.name);
  const all = model?.frames?.[result.argument?.frame] ?? model?.labels ?? [];
  const group = result.parent?.abstained === false ? all.filter((label) => parentsOf(model.name, label).includes(result.parent.label)) : [];
  const others = [...citations(result).map(({ label }) => label), ...[all, group].filter((some) => some.length <= FEW).flat(), ...right];
  return [...new Set([...scored.map(([label]) => label), ...others])].flatMap((label) => {
    const parents = parentsOf(result.model.name, label);
    return parents.length > 1 ? parents.map((parent) => [label, null, parent]) : [[label, new Map(scored).get(label)]];
  });
}

/** Each choice is [its name, its verdict, whether it is the one that was given]. */
function likelyLabels(result) {
  const right = rightLabels(result);
  return offered(result, right).map(([label, score, parent]) => [
    [parent && [h("bdi", {}, nameOf(result, parent)), " / "], h("bdi", {}, nameOf(result, label)), score > 0 && figure({ ...result, confidence: score }) && h("small", {}, ` ${percent(score)}`)],
    { label, parents: parent && { [label]: parent } },
    label === right?.[0],
  ]);
}

const eitherSide = (sides) => answersOf(sides).map(([words, verdict]) => [h("bdi", {}, words), verdict, false]);

export const keyButton = (keys, letter, name, more) => button([h("kbd", {}, letter.toUpperCase()), " ", name], () => keys[letter](), more);

/**
 * It adds its keys to `keys`. `drawn` is what its feedback says of how the text was chosen, and `step` moves on.
 * A result with a `shadow` is shown without telling the two apart, so that no reviewer favours one.
 */
export function sheet(result, { keys, act, drawn, step }) {
  const sides = result.shadow && (Math.random() < 0.5 ? [result, result.shadow] : [result.shadow, result]);
  const [body, fields] = [h("section", { class: "card" }), answerFields(sides ? { ...result, ...verdictOf(sides.find(({ code }) => !code)) } : result, !sides)];
  const compared = () => [privateBadge(result), message(result, [], []), context(result), givenSoFar(result), controls, h("div", { class: "columns" }, side("One version", sides[0]), side("The other", sides[1]))];
  const show = () => fill(body, sides ? compared() : reasons(result, controls));
  const secret = markBox(result, act, show);
  const key = (...own) => keyButton(keys, ...own);
  /** Wait for `saving`, and go on by so many texts. */
  async function goOn(saving, by) {
    await saving.catch(async (error) => {
      if (error.status === 404) await step(0);
      show(); // with whatever another reviewer has answered
      throw error.status === 404 ? new Error("Not saved, since that text has been erased.") : error;
    });
    await step(by);
  }
  /** `verdict` is a function, since asking about a new label may cancel it. */
  const save = (verdict) => act("Saving…", async () => {
    const given = verdict();
    await goOn(answer(result, { ...given, ...drawn }), 1);
    return `Saved as ${verdictInWords(result, given)}, with any equal texts. Press K to go back.`;
  });
  const dismiss = () => act("Saving…", async () => {
    await (isDismissed(result) ? goOn(undismiss(result), 0) : goOn(answer(result, { dismissed: true }), 1));
    if (isDismissed(result)) return "Dismissed, with any equal texts. To undo that, press K and then D.";
    return result.answer ? `It is labelled ${verdictInWords(result, result.answer)} again.` : "It is back in the queue.";
  });
  const choices = (sides ? eitherSide(sides) : fields.element ? [] : likelyLabels(result)).map(([name, verdict, isGiven], i) => {
    keys[i + 1] = () => save(() => verdict);
    return key(String(i + 1), name, { "aria-pressed": String(isGiven) });
  });
  Object.assign(keys, { p: () => secret.click(), d: dismiss });
  if (fields.typed) keys.l = () => fields.typed.firstChild.focus();
  if (fields.element) keys.s = () => save(fields.verdict);
  if (!fields.choice && !result.argument) keys.n = () => save(() => (findsCommands(result) ? { frames: [] } : { label: NONE }));
  for (let i = 0; fields.choice && !sides && i < 9; i++) keys[i + 1] = () => fields.choice.toggle(i);
  const leaveField = () => body.closest("main").focus({ preventScroll: true }); // or S would be typed into it
  const onsubmit = (event) => {
    event.preventDefault();
    if (fields.choice) act("", async () => (fields.addTyped(), leaveField()));
    else save(fields.verdict);
  };
  // Straight under the text, so that both are on a small screen at once.
  const controls = h("div", { class: "controls", onkeydown: ({ key: pressed, target }) => pressed === "Enter" && target.matches(".frames input") && leaveField() },
    drawn.spot_check && h("p", { class: "given" }, h("b", {}, "Spot check."), " This decision was routed, and is drawn at random to measure the precision. Label it even if it is right."),
    choices.length > 0 && [h("h2", {}, !sides ? "The right label" : choices.length > 1 ? "Which is right?" : "Only one version routes it. Is this right?"), h("div", { class: "row first" }, choices)],
    fields.element && [h("h2", {}, fields.choice ? "The labels that apply" : "The commands that it holds"), fields.element],
    h("form", { class: "row", onsubmit },
      fields.typed && [field(h("span", {}, h("kbd", {}, "L"), " Another label", result.parent && ", or Group / label"), fields.typed), h("button", {}, fields.choice ? "Add" : "Save")],
      keys.s && key("s", "Save", { class: "primary" }),
      h("label", { class: "check" }, secret, h("kbd", {}, "P"), "Never quote this text")),
    h("div", { class: "row" },
      key("k", "Back"), key("j", "Skip"), keys.n && key("n", findsCommands(result) ? "No command" : "Nothing fits"),
      key("d", isDismissed(result) ? "Undo the dismissal" : "Dismiss as junk")));
  return show();
}
