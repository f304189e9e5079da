// The queue of abstentions, to be corrected by keyboard.

import { address, catalogue, get, give, ranked, stored } from "./api.js";
import { button, field, fill, h, reporting, status } from "./dom.js";
import { isSparse } from "./evidence.js";
import { givesSeveral, labelField, meant, nameOf, namesOf } from "./labels.js";
import { percent } from "./percents.js";
import { markBox } from "./privacy.js";
import { reasons } from "./result.js";
import { labelChoice } from "./several.js";

export function review(main, _, signal) {
  const [place, said, count] = [h("div"), status(), h("span", { class: "soft push" })];
  const queue = [];
  let next; // null once the last page is in
  let position = 0;
  let keys = {};
  let busy = false;

  async function go(step) {
    while (position + step >= queue.length && next !== null) {
      const page = await get("v1/decisions", { abstained: true, corrected: false, before: next });
      queue.push(...page.results.filter((result) => !result.meta?.asked_again));
      next = page.next;
    }
    position = Math.max(0, Math.min(queue.length, position + step));
    const result = queue[position];
    // The same text may have been marked since the page was loaded.
    if (result) result.private ||= (await stored(result).catch(() => result)).private;
    if (!signal.aborted) show(result);
  }

  /** One thing at a time: a second key press must not label the next text unseen. */
  const act = (waiting, work) => busy || reporting(said, waiting, () => {
    busy = true;
    return work().finally(() => (busy = false));
  });
  const move = (step) => act("", () => go(step));

  function show(result) {
    keys = { j: () => move(1), k: () => move(-1) };
    const left = queue.filter((one) => !one.saved).length;
    fill(count, queue.length > 0 && `${left}${next ? "+" : ""} left`);
    if (!result) {
      const words = left ? "That was the last one. Press K to go back." : "Nothing to review. Texts that a model is not sure of appear here.";
      return fill(place, h("div", { class: "card note" }, words));
    }
    const body = h("div", {}, reasons(result));
    const secret = markBox(result, act, () => fill(body, reasons(result)));
    const choice = givesSeveral(result) && labelChoice(result, true);
    const [other, list] = labelField({ required: !choice, maxlength: 200 }, result.model.name);
    const save = (verdict) => act("Saving…", async () => {
      await give(result, verdict);
      result.saved = verdict.labels ?? verdict.label;
      await go(1);
      return `Saved as ${namesOf(result, verdict)}. Press K to go back.`;
    });
    const choices = choice ? choice.element : ranked(result).map(([label, score], i) => {
      keys[i + 1] = () => save({ label });
      const scored = !isSparse(result) || result.explanation.evidence.some((one) => one.label === label); // the rest tie
      const name = [h("kbd", {}, i + 1), " ", h("bdi", {}, nameOf(result, label)), scored && h("small", {}, ` ${percent(score)}`)];
      return button(name, keys[i + 1], { "aria-pressed": String(label === result.saved) });
    });
    Object.assign(keys, { l: () => other.focus(), p: () => secret.click() });
    const onsubmit = (event) => {
      event.preventDefault();
      const label = meant(other.value, result.model.name);
      if (!choice) return save({ label });
      choice.add(label);
      other.value = "";
    };
    if (choice) {
      for (let i = 0; i < 9; i++) keys[i + 1] = () => choice.toggle(i);
      keys.s = () => {
        choice.add(meant(other.value, result.model.name));
        save({ labels: choice.labels() });
      };
    }
    fill(place, h("section", { class: "card" },
      body,
      h("h2", {}, choice ? "The labels that apply" : "The right label"),
      h("div", { class: "row first" }, choices),
      h("form", { class: "row", onsubmit },
        field(h("span", {}, h("kbd", {}, "L"), " Another label"), [other, list]),
        h("button", {}, choice ? "Add" : "Save"),
        choice && button([h("kbd", {}, "S"), " Save"], keys.s, { class: "primary" }),
        h("label", { class: "check" }, secret, h("kbd", {}, "P"), "Never quote this text"),
        h("div", { class: "row first push" },
          button([h("kbd", {}, "K"), " Back"], keys.k),
          button([h("kbd", {}, "J"), " Skip"], keys.j)))));
    main.focus({ preventScroll: true });
  }

  addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=checkbox])");
    if (typing && event.key === "Escape") main.focus();
    const action = keys[event.key.toLowerCase()];
    if (!action || typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }, { signal });

  const file = (model) => h("a", { href: address("v1/feedback/export", { model }) }, model ?? "download");
  const files = catalogue.models.length ? catalogue.models.map(({ name }, i) => [i ? " · " : "", file(name)]) : file();
  fill(main,
    h("div", { class: "row first" }, h("h1", {}, "Review"), count),
    place, said,
    h("p", { class: "soft" }, "Corrections, as a file for ", h("code", {}, "likewise train"), ": ", files));
  act("Loading…", () => go(0));
}
