import { catalogue, get, linkTo, post, sourceOf } from "./api.js";
import { button, field, fill, h, lit, reporting, select, selectedSpan, status } from "./dom.js";
import { card } from "./result.js";
import { welcome } from "./welcome.js";

const PARTS = { predicate: "predicate", span: "argument" }; // of an argument, with their names here

let last = {}; // the state of the last visit, which the tab returns to

export function ask(main, query, { kept }) {
  last = Object.assign(kept, !query.model && !kept.marks && structuredClone(last));
  kept.marks ??= {};
  kept.fields ??= {};
  kept.model ??= query.model;
  const text = h("textarea", { rows: 2, required: true, "aria-label": "Text", placeholder: "Type a text, and press Enter" }, kept.text);
  const model = select({ onchange: changeModel }, catalogue.models.map(({ name }) => [name]), kept.model);
  const [roles, preview, answer, said] = [h("div"), h("p"), h("div"), status("note")];
  const fields = h("div", { class: "grid" });
  const chosen = () => catalogue.find(model.value);

  function showMarks() {
    const marks = Object.entries(PARTS).filter(([part]) => kept.marks[part]).map(([part, name]) => [kept.marks[part], name]);
    fill(preview, marks.length ? lit(text.value, marks) : h("small", {}, "Select words above, with the mouse or with Shift and the arrows, and mark them."));
  }

  function mark(part) {
    kept.marks[part] = selectedSpan(text);
    showMarks();
  }

  function showRoles() {
    const frames = [["", "Choose…"], ...Object.keys(chosen()?.frames ?? {}).map((name) => [name])];
    const frame = select({ onchange: () => (kept.frame = frame.value) }, frames, kept.frame);
    const markers = Object.entries(PARTS).map(([part, name]) => button(["Mark the ", h("mark", { class: name }, name)], () => mark(part)));
    fill(roles, chosen()?.frames && [h("div", { class: "row" }, field("Frame", frame), markers), preview]);
    showMarks();
  }

  const values = () => Object.fromEntries((chosen()?.fields ?? []).map((name) => [name, Object.hasOwn(kept.fields, name) ? kept.fields[name] : ""]));

  function showFields() {
    const input = (name, value) => h("input", { value, maxlength: 200, oninput: ({ target }) => (kept.fields[name] = target.value) });
    fill(fields, Object.entries(values()).map(([name, value]) => field(name, input(name, value))));
  }

  function tryExample({ text: words, argument }) {
    const { frame, ...marks } = argument ?? {};
    Object.assign(kept, { text: (text.value = words), frame, marks });
    showRoles();
    form.requestSubmit();
    text.focus();
  }

  /** Show the decision that `find` gives the source of or, without one, the welcome. */
  const show = (waiting, find) => reporting(said, waiting, async (isLatest) => {
    fill(answer);
    const source = await find();
    const result = source && (await get(`v1/decisions/${source}`));
    if (!isLatest()) return;
    kept.source = source;
    fill(answer, result ? [card(result), h("p", {}, h("a", { href: linkTo(result) }, "Link to this decision"))] : welcome(chosen(), tryExample));
  });

  function changeModel() {
    Object.assign(kept, { model: model.value, frame: null, source: null });
    showRoles();
    showFields();
    show("", () => null);
  }

  function onsubmit(event) {
    event.preventDefault();
    kept.source = null;
    show("Waiting for the decision…", async () => {
      const argument = chosen()?.frames ? { frame: kept.frame, ...kept.marks } : null;
      if (argument && !(argument.predicate && argument.span)) throw new Error("Mark the predicate and the argument first.");
      if (argument && !argument.frame) throw new Error("Choose the frame first.");
      const request = { text: text.value, model: model.value || kept.model || null, argument, fields: values(), trees: true };
      return sourceOf(await post("v1/explain", request));
    });
  }

  const form = h("form", { class: "card", onsubmit },
    text,
    roles,
    fields,
    h("div", { class: "row" }, model.length > 1 && field("Model", model), h("button", { class: "primary push" }, "Explain")));
  text.addEventListener("input", () => {
    Object.assign(kept, { text: text.value, marks: {} });
    showMarks();
  });
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  fill(main, h("h1", {}, "Ask"), form, said, answer);
  showRoles();
  showFields();
  text.focus({ preventScroll: true });
  return show("", () => kept.source);
}
