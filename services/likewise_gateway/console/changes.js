// Changing a model: the effect is shown first, and only Apply makes the change.

import { catalogue, post, reviewer } from "./api.js";
import { button, field, fill, h, plural, reporting, status } from "./dom.js";
import { givesSeveral, inWords, labelField, meant, underGroup } from "./labels.js";

const FORGOTTEN = "[forgotten]"; // as in core/messages.py
const secret = { token: "" }; // until the page is closed

export const exampleText = ({ text, landmark, private: hidden }) => (hidden ? "A private example" : text || `[landmark ${landmark}]`);

/** What a receipt says. */
export function effect(receipt) {
  if (receipt.kind === "calibrate") return h("p", {}, "Calibrated", receipt.promise && `: ${receipt.promise}`, ".");
  const name = (label) => h("bdi", {}, inWords(receipt.model, label));
  const line = (one) => h("li", {}, h("bdi", { class: "whole" }, exampleText(one)), h("b", {}, one.before != null && [name(one.before), " → "], name(one.label)));
  const listed = (title, items) => items.length > 0 && [h("h2", {}, title), h("ul", { class: "items" }, items.map(line))];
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

/** Preview `request` in `place`, and offer to apply it. */
export function propose(place, request, onapplied = () => {}) {
  const path = request.precision ? "v1/calibrations" : "v1/changes";
  const [body, said] = [h("div"), status()];
  const send = (more) => post(path, { ...request, ...more }, { "Likewise-Teaching-Token": secret.token });
  const input = (of, name, more) => h("input", { value: of[name], oninput: ({ target }) => (of[name] = target.value), ...more });
  const again = (more) => propose(place, { ...request, ...more }, onapplied);

  function askForToken() {
    const onsubmit = (event) => {
      event.preventDefault();
      again();
    };
    const token = field("Teaching token", input(secret, "token", { type: "password", required: true, autocomplete: "off", pattern: "[ -~]+", title: "Latin letters, digits and signs" }));
    fill(body, h("form", { class: "row", onsubmit }, token, h("button", {}, "Continue")));
    if (secret.token) throw new Error("That is not the teaching token.");
    return "Changing a model needs the teaching token.";
  }

  /** After a conflict, whatever the request was made from is out of date. */
  function refresh(error) {
    if (error.status === 409) onapplied();
    throw error;
  }

  function offer(receipt) {
    const state = h("p", {}, h("b", {}, "Preview."), " Nothing has changed yet.");
    let order;
    const apply = () => reporting(said, "Applying…", async () => {
      fill(actions);
      fill(state);
      // The preview's id is taken, but one made from it lets a repeat change nothing.
      order ??= { apply: true, parent: receipt.parent, id: `${receipt.id}-applied`, by: reviewer.name || null };
      const done = await send(order).catch((error) => {
        const isRefused = error.status < 500;
        fill(state, isRefused ? "This was not applied." : "It is not known whether this was applied. Asking again will not apply it twice.");
        fill(actions, isRefused ? button("Preview again", () => again()) : button("Ask again", apply));
        return refresh(error);
      });
      fill(body, effect(done));
      await catalogue.load();
      onapplied(done);
      return `Applied. ${done.model} is now version ${done.version}.`;
    });
    const actions = h("div", { class: "row" },
      field("Your name, for the audit trail", input(reviewer, "name", { maxlength: 200 })),
      receipt.duplicates.length > 0 && button("Relabel the near-duplicates too", () => again({ relabel_duplicates: true })),
      button("Cancel", () => fill(place), { class: "push" }),
      button("Apply", apply, { class: "primary" }));
    fill(body, state, effect(receipt), (receipt.version !== receipt.parent || receipt.duplicates.length > 0 || request.corrections) && actions);
  }

  fill(place, h("div", { class: "proposal" }, body, said));
  reporting(said, "Working out the effect…", () => send().then(offer, (error) => (error.status === 403 ? askForToken() : refresh(error))));
}

/** The means to relabel or withdraw an example that `result` cites. */
export function amend(result, { text, example, argument, labels: given, private: hidden }) {
  const model = result.model.name;
  if (!catalogue.find(model)?.teachable || !text || hidden || text === FORGOTTEN) return null;
  const [place, several] = [h("div"), givesSeveral(result)];
  const ontoggle = ({ target }) => {
    if (target.children.length > 1) return;
    const [label, list] = labelField({ required: !several, value: several && given?.join(" + ") }, model);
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
