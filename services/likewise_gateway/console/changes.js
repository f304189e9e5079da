// Changing a model: the effect is shown first, and only Apply makes the change.

import { catalogue } from "./api.js";
import { button, field, fill, h, plural } from "./dom.js";
import { NONE, givesSeveral, inWords, labelField, meant, underGroup } from "./labels.js";
import { sum } from "./percents.js";
import { preview } from "./preview.js";

const FORGOTTEN = "[forgotten]"; // as in core/messages.py

export const exampleText = ({ text, landmark, private: hidden }) => (hidden ? "A private example" : text || `[landmark ${landmark}]`);

const trialInWords = ({ version, share, preview: ahead }) => (share
  ? `Version ${version} ${ahead ? "would also judge" : "also judges"} ${+(100 * share).toFixed(2)}% of the live decisions. Its own are not routed.`
  : `The trial of version ${version} ${ahead ? "would end" : "has ended"}.`);

function switchEffect(receipt) {
  const { model, parent, version, promise, lost_promise: lostPromise, preview: ahead } = receipt;
  const labels = (title, own) => own.length > 0 && [`${title}: `, h("bdi", {}, own.map((label) => inWords(model, label)).join(", "))];
  const lost = Object.entries(receipt.lost_lessons);
  const differences = [
    labels("New labels", receipt.new_labels),
    labels("Labels that it lacks", receipt.lost_labels),
    ...(ahead ? lost.map(([what, count]) => `${what}${receipt.kind === "shadow" ? " by promoting it" : ""}: ${count.toLocaleString()}`) : []),
    !ahead && lost.length > 0 && `Lessons that it lacks: ${sum(lost.map(([, count]) => count)).toLocaleString()}`,
    promise && `Its promise: ${promise}`,
    lostPromise && `It lacks the promise of ${parent} (${lostPromise}), so calibrate it`,
  ];
  return [
    h("p", {}, receipt.kind === "shadow" ? trialInWords(receipt) : `Version ${version} ${ahead ? "would decide all new requests" : "took over"}, in place of ${parent}.`),
    h("ul", {}, differences.filter(Boolean).map((one) => h("li", {}, one, "."))),
  ];
}

/** A command has an item for each of its words and phrases. Here it has one, with its frames and roles. */
export function examplesIn({ model }, items) {
  if (!catalogue.find(model)?.commands) return items;
  const labels = (parts) => parts.map(({ label }) => label).filter((label) => !label.endsWith(NONE)).join(", ") || NONE;
  return [...Map.groupBy(items, ({ text }) => text).values()].map((parts) => ({ ...parts[0], before: null, label: labels(parts) }));
}

/** What a change that is previewed would do to a trial that is running. */
function toTrial({ model, kind, share, parent, version, preview: ahead }) {
  const running = catalogue.find(model)?.shadow;
  if (!ahead || !running || [running, parent].includes(version)) return null;
  if (kind === "shadow") return share > 0 && h("p", {}, h("b", {}, `This ends the trial of ${running}.`));
  return h("p", {}, h("b", {}, "A trial is running, and would start to count anew."), " Its figures so far stay under Versions.");
}

/** What a receipt says. */
export function effect(receipt) {
  if (["shadow", "promote", "rollback"].includes(receipt.kind)) return switchEffect(receipt);
  if (receipt.kind === "calibrate") return h("p", {}, "Calibrated", receipt.promise && `: ${receipt.promise}`, ".");
  const name = (label) => h("bdi", {}, inWords(receipt.model, label));
  const line = (one) => h("li", {}, h("bdi", { class: "whole" }, exampleText(one)), h("b", {}, one.before != null && [name(one.before), " → "], name(one.label)));
  const listed = (title, items) => items.length > 0 && [h("h2", {}, title), h("ul", { class: "items" }, examplesIn(receipt, items).map(line))];
  const labels = (title, own) => own.length > 0 && h("p", {}, `${title}: `, name(own.join(", ")));
  const [added, relabelled, withdrawn] = receipt.preview ? ["To add", "To relabel", "To withdraw"] : ["Added", "Relabelled", "Withdrawn"];
  return [
    listed(added, receipt.added),
    receipt.preview && receipt.added.length > 0 && h("p", { class: "soft" }, "An example is quoted in other people's explanations, just as it stands here."),
    listed(relabelled, receipt.relabelled),
    listed(withdrawn, receipt.withdrawn),
    labels("New labels", receipt.new_labels),
    labels("Labels with no example left", receipt.lost_labels),
    listed(`Their neighbours vote differently on ${plural(receipt.shifts, "other example")}`, receipt.shifted),
    h("p", { class: "soft" }, receipt.version === receipt.parent ? "Nothing changes." : receipt.shifts === 0 && "No other example is affected."),
    listed("Taught, but still outvoted or not sure", receipt.outvoted),
    listed("The near-duplicates in the way", receipt.duplicates),
    receipt.retrain && h("p", {}, "So much has changed since this model was trained that retraining would pay."),
    receipt.recalibrate && h("p", {}, "So much has changed since this model was calibrated that it should be calibrated again."),
  ];
}

/** Preview a change to a model in `place`, and offer to apply it. */
export function propose(place, request, onapplied, note) {
  preview(place, request, {
    path: request.precision ? "v1/calibrations" : request.action ? "v1/versions" : "v1/changes",
    effect: (receipt) => [effect(receipt), toTrial(receipt), receipt.preview && note && h("p", {}, note)],
    // The preview's id is taken, but one made from it lets a repeat change nothing.
    pin: ({ parent, id }) => ({ parent, id: `${id}-applied` }),
    changes: (receipt) => receipt.version !== receipt.parent || receipt.duplicates.length > 0 || request.corrections,
    variants: (receipt) => [receipt.duplicates.length > 0 && ["Relabel the near-duplicates too", { relabel_duplicates: true }]],
    consent: (receipt) => receipt.kind === "promote" && Object.keys(receipt.lost_lessons).length > 0 && ["Discard these lessons", { discard_lessons: true }],
    done: (receipt) => (receipt.kind === "shadow" ? "Applied." : `Applied. ${receipt.model} is now version ${receipt.version}.`),
    onapplied,
  });
}

/** The means to relabel or withdraw an example that `result` cites. */
export function amend(result, { text, example, argument, labels: given, private: hidden }) {
  const model = result.model.name;
  if (!catalogue.find(model)?.teachable || !text || hidden || text === FORGOTTEN) return null;
  const [place, several] = [h("div"), givesSeveral(result)];
  const ontoggle = ({ target }) => {
    if (target.children.length > 1) return;
    const [label, list] = labelField({ required: !several, value: several && given?.join(" + "), size: several && 60 }, model);
    const onsubmit = (event) => {
      event.preventDefault();
      const typed = (several ? label.value.split("+") : [label.value]).map((one) => underGroup(one, model));
      const given = typed.map(([parent, rest]) => [meant(rest, model, argument?.frame), parent]).filter(([own]) => own);
      const [labels, parents] = [given.map(([own]) => own), Object.fromEntries(given.filter(([, parent]) => parent))];
      propose(place, { model, relabel: [{ text, example, argument, labels, parents }] });
    };
    target.append(h("form", { class: "row", onsubmit, oninput: () => fill(place) },
      // A command is corrected whole, with its frames.
      !catalogue.find(model).commands && [field(several ? "Its right labels, joined by +" : "Its right label", [label, list]), h("button", {}, "Relabel…")],
      button("Withdraw…", () => propose(place, { model, withdraw: [{ text, example }] }))), place);
  };
  return h("details", { class: "amend", ontoggle }, h("summary", {}, "Change this example"));
}
