// The corrections that wait to be taught, and the changes that have been made.

import { catalogue, get, give, linkTo } from "./api.js";
import { effect, examplesIn, propose } from "./changes.js";
import { button, field, fill, h, oneAtATime, plural, reporting, select, status, when } from "./dom.js";
import { answer, undismiss } from "./feedback.js";
import { inWords, onOneLine } from "./labels.js";
import { privateBadge } from "./privacy.js";

const AT_ONCE = 200; // corrections

function summary(receipt) {
  if (receipt.refusal) return "Refused";
  if (receipt.kind === "forget") return "Forgot a person's texts";
  if (receipt.kind === "promote") return `Promoted version ${receipt.version}`;
  if (receipt.kind === "rollback") return `Rolled back to version ${receipt.version}`;
  if (receipt.kind === "shadow") return `${receipt.share ? "Started" : "Ended"} a trial of version ${receipt.version}`;
  if (receipt.kind === "calibrate") return `Calibrated · version ${receipt.version}`;
  const counts = ["added", "relabelled", "withdrawn"].filter((name) => receipt[name].length).map((name) => `${examplesIn(receipt, receipt[name]).length} ${name}`);
  return `${counts.join(", ") || "No change"} · version ${receipt.version}${receipt.in_force === false ? " · no longer in force" : ""}`;
}

function past(receipt) {
  const erased = receipt.erased.map((one) => h("p", {}, `${one.model} ${one.version}`, one.replacement ? ` → ${one.replacement}` : `: ${one.obstacle}`));
  return h("details", {},
    h("summary", {}, `${when(receipt.time)} · ${summary(receipt)}`, receipt.by && [" · by ", h("bdi", {}, receipt.by)]),
    receipt.refusal ? h("p", {}, receipt.refusal) : receipt.kind === "forget" ? erased : effect(receipt));
}

export function corrections(main, query, { kept }) {
  const names = catalogue.models.filter(({ teachable }) => teachable).map(({ name }) => name);
  if (!names.length) {
    return fill(main, h("h1", {}, "Corrections"), h("div", { class: "card note" },
      "No model can be changed from here. That needs a sparse model in a store, and ", h("code", {}, "likewise up --teaching"), "."));
  }
  const model = names.includes(query.model) ? query.model : names[0];
  const [list, place, voting, history, said] = [h("div"), h("div"), h("div"), h("div"), status("note")];
  const told = status();
  const act = oneAtATime(told);
  const name = (label) => h("bdi", {}, inWords(model, label));

  /** A button that gives feedback on the decision of a correction. */
  const saving = (title, one, save, outcome, undo) => button(title, () => act("Saving…", async () => {
    await save().finally(load);
    return [`${outcome}: `, h("a", { href: linkTo(one) }, h("bdi", {}, one.text.slice(0, 80))), " ", undo];
  }), { class: "small" });

  function dismissing(one) {
    const result = { source: one.source, answer: one }; // so that a later answer is not overruled unseen
    return saving("Dismiss", one, () => answer(result, { dismissed: true }), "Dismissed", saving("Undo", one, () => undismiss(result), "It waits again"));
  }

  function show(all) {
    // The private ones last, since they stay until the model is retrained.
    const shown = all.toSorted((a, b) => a.private - b.private).slice(0, AT_ONCE);
    const boxes = shown.map((one) => h("input", { type: "checkbox", value: one.id, checked: !one.private && kept.ticked?.includes(one.id), disabled: one.private }));
    const line = (one, i) => h("li", {},
      h("label", { class: "check" }, boxes[i], h("bdi", { class: "clip" }, one.text)),
      h("span", {}, privateBadge(one), one.private && " waits for retraining · ",
        h("a", { href: linkTo(one), title: "The decision" }, one.labels.join(" + ") === one.decided_label && !one.frames ? "confirmed" : name(one.decided_label)),
        " → ", h("b", {}, one.frames ? h("bdi", {}, onOneLine(one.text, one.frames)) : name(one.labels.join(" + ") || "no label")), " ",
        !one.private && saving("Never quote", one, () => give(one, { private: true }), "Marked as private"), " ", dismissing(one)));
    const ticked = () => boxes.filter(({ checked }) => checked).map(({ value }) => value);
    const preview = button("Preview", () => propose(place, { model, corrections: ticked() }, load), { class: "primary push", disabled: !ticked().length });
    const onchange = () => {
      fill(place); // it no longer shows what is ticked
      kept.ticked = ticked();
      preview.disabled = !kept.ticked.length;
    };
    const tickAll = () => {
      for (const box of boxes) box.checked = !box.disabled;
      onchange();
    };
    fill(list, all.length > 0 && [
      h("ul", { class: "items", onchange }, shown.map(line)),
      h("div", { class: "row" }, button("Tick all", tickAll), all.length > AT_ONCE && h("small", {}, `The first ${AT_ONCE} of ${all.length}.`), preview),
    ]);
  }

  function showPrivate(examples) {
    const own = h("div");
    fill(voting, examples.length > 0 && h("section", { class: "card" },
      h("h2", { class: "first" }, `${plural(examples.length, "private example")} in this model`),
      h("p", {}, "A private example is never quoted, but it votes until you withdraw it."),
      h("div", { class: "row" }, button("Withdraw…", () => propose(own, { model, withdraw: examples.map(({ text, example }) => ({ text, example })) }, load))), own));
  }

  const load = () => reporting(said, "Loading…", async () => {
    const [all, marked, changes] = await Promise.all([get("v1/corrections", { model }), get("v1/examples", { model, private: true }), get("v1/changes", { model })]);
    show(all);
    showPrivate(marked);
    fill(history, changes.length > 0 && h("section", { class: "card" }, h("h2", { class: "first" }, "Changes so far"), changes.map(past)));
    return !all.length && "No correction waits. The labels that you give in Review, or under a decision, appear here.";
  });
  const onchange = ({ target }) => (location.hash = `#/corrections?${new URLSearchParams({ model: target.value })}`);
  fill(main,
    h("div", { class: "row first" }, h("h1", {}, "Corrections"), h("div", { class: "push" }, field("Model", select({ onchange }, names.map((name) => [name]), model)))),
    voting,
    h("section", { class: "card" }, told, list, said, place),
    history);
  return load();
}
