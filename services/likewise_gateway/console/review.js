// The queue of abstentions, with a few routed decisions drawn at random, to be corrected by keyboard.

import { catalogue, download, get, post, ranked, reviewer, sourceOf } from "./api.js";
import { button, every, field, fill, h, oneAtATime, select, status } from "./dom.js";
import { citations, isSparse } from "./evidence.js";
import { answer, isDismissed, rightLabels } from "./feedback.js";
import { count } from "./filters.js";
import { NONE, confirmedUnder, givesSeveral, labelField, nameOf, namesOf, parentsOf } from "./labels.js";
import { figure, percent } from "./percents.js";
import { go } from "./place.js";
import { markBox } from "./privacy.js";
import { reasons } from "./result.js";
import { labelChoice } from "./several.js";

const FEW = 8; // labels
const CHECK_EVERY = 5; // texts
const SHORT = 20; // texts
const PATIENCE = 3000; // milliseconds for the order, after which the newest come first for a while

const question = ({ model, text, argument, fields }) => JSON.stringify([model.name, text.toLowerCase().split(/\s+/).filter(Boolean), argument, fields]);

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

export function review(main, { model }, { signal, kept }) {
  const [place, said, left] = [h("div"), status(), h("span", { class: "soft push" })];
  const wanted = { abstained: true, reviewed: false, follow_up: false, for_model: model };
  const seen = (kept.seen ??= []); // sources
  const drawn = (kept.drawn ??= []); // those of them that are spot checks
  const asked = new Set(); // so that skipping a text skips its equals
  const act = oneAtATime(said); // or a second key press would label the next text unseen
  const isNew = (one) => !seen.includes(sourceOf(one)) && !asked.has(question(one));
  const claim = async (id) => (await post("v1/claims", { reviewer: reviewer.id, id }, {}, true)).granted;
  const isMine = async (one) => isNew(one) && (await claim(sourceOf(one)));
  let keys = {};
  kept.position ??= 0;

  /** The sources of those that would teach the most, taking the models in turns. A short queue needs no order. */
  async function suggest() {
    if ((await count(wanted)) <= SHORT) return [];
    const names = model ? [model] : catalogue.models.map(({ name }) => name);
    const late = new Promise((resolve) => setTimeout(resolve, PATIENCE, []));
    const lists = await Promise.all(names.map((name) => Promise.race([get("v1/suggestions", { model: name }).catch(() => []), late])));
    return lists.flatMap((list) => list.map((source, rank) => [rank, source])).sort((a, b) => a[0] - b[0]).map(([, source]) => source);
  }

  /** Of those that wait, are new here and that no other reviewer has open, the most telling or else the newest. */
  async function unseen() {
    if (!kept.suggested?.length && seen.length >= (kept.suggestAt ?? 0)) {
      kept.suggested = await suggest();
      kept.suggestAt = seen.length + SHORT;
    }
    for (; kept.suggested.length; kept.suggested.shift()) {
      const [found] = (await get("v1/decisions", { ...wanted, source: kept.suggested[0] })).results;
      if (found && (await isMine(found))) return found;
    }
    for (let before; before !== null;) {
      const page = await get("v1/decisions", { ...wanted, before });
      for (const found of page.results) if (await isMine(found)) return found;
      before = page.next;
    }
  }

  async function draw() {
    const found = await get("v1/spot-check", { model });
    if (!found || seen.includes(sourceOf(found))) return;
    drawn.push(sourceOf(found));
    return found;
  }

  const next = async (checking) => ((checking || (seen.length + 1) % CHECK_EVERY === 0) && (await draw())) || unseen();

  async function step(by, checking = false) {
    const position = Math.max(0, Math.min(seen.length, kept.position + by));
    const source = seen[position];
    const [result, waiting] = await Promise.all([source ? get("v1/decisions", { source }).then(({ results }) => results[0]) : next(checking), count(wanted)]);
    if (source && !result) { // it has been erased since
      seen.splice(position, 1);
      return step(by);
    }
    if (result && !source) seen.push(sourceOf(result));
    kept.position = position;
    fill(left, waiting > 0 && `${waiting.toLocaleString()} left`);
    keys = { j: () => act("", () => step(1)), k: () => act("", () => step(-1)) };
    if (!result) keys.c = () => act("", async () => (await step(0, true), kept.position >= seen.length && "No routed decision is left to check."));
    if (signal.aborted) return;
    fill(place, result ? sheet(result) : end(waiting));
    if (by) scrollTo(0, 0);
    main.parentElement.focus({ preventScroll: true });
  }

  const key = (letter, name, more) => button([h("kbd", {}, letter.toUpperCase()), ` ${name}`], () => keys[letter](), more);
  const end = (waiting) => h("div", { class: "card note" },
    h("p", {}, waiting ? "Only those are left that you skipped, or that others have open." : "Nothing to review. Texts that a model is not sure of appear here."),
    seen.length > 0 && key("k", "Back"), " ", waiting > 0 && button("Start again", () => go("review", { model })), " ", key("c", "Check a routed decision"));

  function sheet(result) {
    asked.add(question(result));
    const isDrawn = drawn.includes(sourceOf(result));
    const [body, right] = [h("section", { class: "card" }), rightLabels(result)];
    const showReasons = () => fill(body, reasons(result, controls));
    const secret = markBox(result, act, showReasons);
    const choice = givesSeveral(result) && labelChoice(result, right, true);
    const [other, list] = labelField({ required: !choice, maxlength: 200 }, result.model.name);
    /** `verdict` is a function, since asking about a new label may cancel it. */
    const save = (verdict) => act("Saving…", async () => {
      const given = verdict();
      if (isDrawn && !("dismissed" in given)) given.spot_check = true;
      await answer(result, given).catch((error) => {
        showReasons(); // with whatever another reviewer has answered
        throw error;
      });
      await step(given.dismissed === false ? 0 : 1);
      if (given.dismissed === false) return "It is back in the queue.";
      return `${given.dismissed ? "Dismissed" : `Saved as ${namesOf(result, given)}`}, with any equal texts. Press K to go back.`;
    });
    const parents = {}; // of the labels that were typed with one
    const addTyped = () => {
      const typed = other.value.trim() && confirmedUnder(other.value, result);
      if (typed) choice.add(typed.label);
      Object.assign(parents, typed.parents);
      other.value = "";
    };
    const choices = choice ? choice.element : h("div", { class: "row first" }, offered(result, right).map(([label, score, parent], i) => {
      keys[i + 1] = () => save(() => ({ label, parents: parent && { [label]: parent } }));
      const name = [h("kbd", {}, i + 1), " ", parent && [h("bdi", {}, nameOf(result, parent)), " / "], h("bdi", {}, nameOf(result, label)), score > 0 && figure({ ...result, confidence: score }) && h("small", {}, ` ${percent(score)}`)];
      return button(name, keys[i + 1], { "aria-pressed": String(label === right?.[0]) });
    }));
    Object.assign(keys, { l: () => other.focus(), p: () => secret.click(), d: () => save(() => ({ dismissed: !isDismissed(result) })) });
    if (!choice && !result.argument) keys.n = () => save(() => ({ label: NONE }));
    if (choice) {
      for (let i = 0; i < 9; i++) keys[i + 1] = () => choice.toggle(i);
      keys.s = () => save(() => (addTyped(), { labels: choice.labels(), parents: Object.keys(parents).length ? parents : undefined }));
    }
    const onsubmit = (event) => {
      event.preventDefault();
      if (choice) act("", async () => (addTyped(), main.parentElement.focus({ preventScroll: true })));
      else save(() => confirmedUnder(other.value, result));
    };
    // Straight under the text, so that both are on a small screen at once.
    const controls = h("div", { class: "controls" },
      isDrawn && h("p", { class: "given" }, h("b", {}, "Spot check."), " This decision was routed, and is drawn at random to measure the precision. Label it even if it is right."),
      h("h2", {}, choice ? "The labels that apply" : "The right label"),
      choices,
      h("form", { class: "row", onsubmit },
        field(h("span", {}, h("kbd", {}, "L"), " Another label", result.parent && ", or Group / label"), [other, list]),
        h("button", {}, choice ? "Add" : "Save"),
        choice && key("s", "Save", { class: "primary" }),
        h("label", { class: "check" }, secret, h("kbd", {}, "P"), "Never quote this text")),
      h("div", { class: "row" }, key("k", "Back"), key("j", "Skip"), keys.n && key("n", "Nothing fits"), key("d", isDismissed(result) ? "Undo the dismissal" : "Dismiss as junk")));
    return showReasons();
  }

  addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=checkbox]), select");
    if (typing && event.key === "Escape") main.parentElement.focus();
    const action = keys[event.key.toLowerCase()];
    if (!action || typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }, { signal });
  every(signal, async () => {
    if (kept.position >= seen.length && (await unseen())) await act("", () => step(0));
    else if (!signal.aborted) await claim(seen[kept.position]); // which lapses unless it is renewed
  });
  const release = () => claim().catch(() => {});
  signal.addEventListener("abort", release);
  addEventListener("pagehide", release, { signal });

  const [names, told] = [catalogue.models.map(({ name }) => name), status()];
  const file = (name) => button(name ?? "Download", () => oneAtATime(told)("Exporting…", () => download("v1/feedback/export", { model: name }, "corrections.jsonl").catch((error) => {
    throw error.status === 422 && name ? new Error(`${name} has no corrections yet.`) : error;
  })), { class: "small" });
  const picker = select({ "aria-label": "Model", onchange: ({ target }) => go("review", { model: target.value }) }, [["", "All models"], ...names.map((name) => [name])], model);
  fill(main,
    h("div", { class: "row first" }, h("h1", {}, "Review"), left, names.length > 1 && picker),
    h("div", { class: "said" }, said), place,
    h("div", { class: "row" }, field("Your name, for other reviewers", h("input", { value: reviewer.name, maxlength: 200, oninput: ({ target }) => (reviewer.name = target.value) }))),
    h("div", { class: "row" }, h("small", {}, "Corrections, as a file for ", h("code", {}, "likewise train"), ":"), names.length ? names.map(file) : file()),
    told);
  return act("Loading…", () => step(0));
}
