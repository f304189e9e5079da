// How a model's shadow compares with the live version. Every count is a link to the search that finds it.

import { catalogue, get, linkTo } from "./api.js";
import { propose } from "./changes.js";
import { button, fill, h, oneAtATime, plural, reporting, status, when } from "./dom.js";
import { answer, givenSoFar } from "./feedback.js";
import { NONE, answersOf, givesSeveral, inWords } from "./labels.js";
import { hashOf } from "./place.js";
import { context, side } from "./result.js";

const UNSURE = "(not sure)"; // as in audit/sql.py

const share = (count, of) => `${((100 * count) / of).toFixed(1)}%`;
const pairOf = (model, { version, live_version: live }) => ({ model, shadow: version, live });
const search = (trial, more) => hashOf("search", { model: trial.live_version, shadow: trial.version, ...more });

function disagreement(trial, { live, shadow, count, question, answer: given }) {
  const [result, told, said] = [{ ...live, feedback: [], answer: given }, h("div"), status()];
  const act = oneAtATime(said);
  const save = (verdict) => act("Saving…", async () => {
    await answer(result, verdict).finally(() => fill(told, givenSoFar(result)));
    return "Saved.";
  });
  const choices = answersOf([live, shadow]).map(([words, verdict]) => button([h("bdi", {}, words), " is right"], () => save(verdict), { class: "small" }));
  return h("section", { class: "card" },
    h("p", { class: "text long" }, h("a", { href: linkTo(live, trial.version) }, h("bdi", {}, live.text))),
    context(live),
    count > 1 && h("p", {}, h("a", { href: search(trial, { question, agreed: false }) }, `${count.toLocaleString()} times`)),
    h("div", { class: "columns" }, side("Live", live), side("Shadow", shadow)),
    h("div", { class: "row" }, choices, !givesSeveral(live) && !live.argument && button("Nothing fits", () => save({ label: NONE }), { class: "small" })),
    fill(told, givenSoFar(result)), said);
}

function conclusion({ texts, better, sureness, live_better: live, shadow_better: shadow }) {
  const sure = `${Math.min(99, Math.floor(100 * sureness))}% sure`;
  if (better) return `The ${better === "live" ? "live version" : "shadow"} is better, ${sure}.`;
  if (!texts) return "Nobody has judged a random sample yet.";
  return sureness > 0.5 ? `The ${live > shadow ? "live version" : "shadow"} leads, but that is only ${sure}.` : "Neither is clearly better yet.";
}

/** For the preview of a promotion. */
export const trialNote = ({ sample, live_version: live }) => `In its trial against ${live}: ${conclusion(sample)}`;

function judgement(trial) {
  const { model, sample, differing, unsampled } = trial;
  const cell = (kind) => h("td", {}, h("a", { href: search(trial, { shadow_sample: kind }) }, sample[kind].toLocaleString()));
  const row = (title, kind) => h("tr", {}, h("th", { scope: "row" }, title), cell(`live_${kind}`), cell(`shadow_${kind}`));
  return h("section", { class: "card judgement" },
    h("h2", { class: "first" }, "Which is better?"),
    h("p", {}, h("b", {}, conclusion(sample))),
    sample.texts > 0 && h("table", {},
      h("tr", {}, [`On ${sample.texts.toLocaleString()} of the ${plural(differing, "text")} on which they differ, drawn at random`, "Live", "Shadow"].map((title) => h("th", { scope: "col" }, title))),
      row("Does better", "better"),
      row("Gives a wrong label", "wrong")),
    h("small", {}, "A right label is better than “not sure”, and that is better than a wrong label."),
    unsampled > 0 && h("p", {}, h("a", { href: hashOf("review", pairOf(model, trial)) }, sample.texts ? "Judge more" : "Judge a random sample")));
}

function figures(trial) {
  const { model, judged, agreed, corrected, differing, disagreements } = trial;
  const tile = (title, count, note, filter) => h("a", { class: "card", href: search(trial, filter) }, h("small", {}, title), h("b", {}, count.toLocaleString()), h("small", {}, note));
  const name = (labels) => h("bdi", {}, inWords(model, labels));
  const gave = (live) => (live === UNSURE ? { outcome: "not sure" } : { outcome: "answered", decided: live });
  const move = ({ live, shadow, count }) => h("li", {}, h("a", { href: search(trial, { ...gave(live), shadow_gave: shadow }) }, name(live), " → ", name(shadow)), h("b", {}, count.toLocaleString()));
  const ofAll = (count) => `${share(count, judged)} of ${judged.toLocaleString()}`;
  const link = (count, filter) => h("a", { href: search(trial, filter) }, count.toLocaleString());
  return [
    h("div", { class: "tiles" },
      tile("They agree on", agreed, ofAll(agreed), { agreed: true }),
      tile("They differ on", judged - agreed, ofAll(judged - agreed), { agreed: false }),
      trial.rejected > 0 && tile("The shadow rejects", trial.rejected, ofAll(trial.rejected), { shadow_rejected: true })),
    differing > 0 && judgement(trial),
    corrected > 0 && h("p", { class: "soft corrected" },
      "Feedback has labelled ", link(corrected, { outcome: "corrected" }), " of the decisions. Counting “not sure” by its best guess, the live version is right on ",
      link(trial.live_right, { outcome: "corrected", wrong: false }), " and the shadow on ", link(trial.shadow_right, { shadow_right: true }), ". Those are no fair sample."),
    differing > 0 && [
      h("section", { class: "card" }, h("h2", { class: "first" }, "Labels that change"), h("ul", { class: "items moves" }, trial.moves.map(move))),
      h("h2", {}, differing > disagreements.length ? `The commonest of ${differing.toLocaleString()} texts on which they differ` : "The texts on which they differ"),
      h("small", {}, "A label that you give here is a correction, and no part of the random sample."),
      disagreements.map((one) => disagreement(trial, one)),
    ],
  ];
}

export function pastTrials({ model, trials }, title) {
  const line = (one) => h("li", {},
    h("a", { href: hashOf("shadow", pairOf(model, one)) }, h("code", {}, one.version), " against ", h("code", {}, one.live_version)),
    h("small", {}, `${when(one.since)} to ${when(one.until)} · agreed on ${share(one.agreed, one.judged)} of ${one.judged.toLocaleString()}`));
  return trials.length > 0 && h("section", { class: "card" }, h("h2", { class: "first" }, title), h("ul", { class: "items" }, trials.map(line)));
}

export function shadow(main, query) {
  const [head, proposal, place, said] = [h("div"), h("div"), h("div"), status("note")];
  fill(main, h("h1", {}, "Trial"), head, proposal, place, said);
  const load = () => reporting(said, "Comparing…", async () => {
    const trial = await get("v1/shadow", { model: query.model, version: query.shadow, live_version: query.live });
    const { model, version, live_version: live, trials } = trial;
    const all = h("a", { href: hashOf("versions", { model }) }, "Versions");
    if (!version) return ["This model has had no shadow. Start a trial under ", all, "."];
    const served = catalogue.find(model);
    const state = trial.share ? `also judges ${+(100 * trial.share).toFixed(2)}% of the live decisions` : `${served?.shadow === version ? "is still the" : "was a"} shadow`;
    const offer = (name, request) => button(`${name}…`, () => propose(proposal, { model, version, ...request }, load, request.action === "promote" && trialNote(trial)));
    fill(head,
      h("p", { class: "soft" }, "Version ", h("code", {}, version), " of ", h("bdi", {}, model), ` ${state}.`,
        live && [" It is compared with ", h("code", {}, live), served?.id === live ? ", the live version." : ", which was live then."], " See all ", all, "."),
      trial.share && served?.managed && h("div", { class: "row" }, offer("Promote the shadow", { action: "promote" }), offer("End the trial", { action: "shadow", share: 0 })));
    fill(place, trial.judged > 0 && figures(trial), pastTrials({ model, trials: trials.filter((one) => one.version !== version || one.live_version !== live) }, "Other trials"));
    if (trial.judged) return null;
    return trials.some((one) => one.version === version) ? "The live version has changed, so the count has started anew. The earlier figures are above." : "It has judged none yet.";
  });
  return load();
}
