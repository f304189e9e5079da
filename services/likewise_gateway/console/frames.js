// Correcting a command: its frames, and the spans and roles of their arguments.

import { catalogue } from "./api.js";
import { button, field, fill, h, reporting, selectedSpan, status, suggesting, wordsAt } from "./dom.js";
import { bare, lookUp, offering, verdictOf } from "./labels.js";

const LETTER = /[\p{L}\p{N}\p{M}_]/u;
const UNSPACED = /[\u2e80-\ud7af]/; // a span may divide a run of these, as in data/frames.py

const overlap = (a, b) => a[0] < b[1] && b[0] < a[1];

function wholeWords(text, [start, end]) {
  const isLetter = [...text].map((one) => LETTER.test(one) && !UNSPACED.test(one));
  while (isLetter[start - 1] && isLetter[start]) start--;
  while (isLetter[end - 1] && isLetter[end]) end++;
  return [start, end];
}

/** It starts from the `right` frames or, without those, from the decision's. */
export function frameEditor(result, right) {
  const frames = structuredClone(right ?? verdictOf(result).frames);
  const roles = catalogue.find(result.model.name)?.roles ?? {};
  const frameNames = Object.keys(roles);
  const rolesOf = (typed) => lookUp(roles, frameNames.find((name) => bare(name) === bare(typed))) ?? [];
  // Not read-only, which would take the caret away. A text box drops "\r", and so would move the spans.
  const box = h("textarea", { rows: 2, inputmode: "none", spellcheck: "false", "aria-label": "Words to mark", onbeforeinput: (event) => event.preventDefault() }, result.text.replaceAll("\r", " "));
  const [list, said] = [h("div"), status()];

  /** A button that marks the selected words. `mark` may return the part whose name is to be typed next. */
  const marker = (title, mark, more) => button(title, () => {
    const span = selectedSpan(box);
    reporting(said, "", async () => {
      if (!span) throw new Error("Select the words in the box first.");
      show(mark(wholeWords(result.text, span)));
    });
  }, more);
  const drop = (parts, part) => parts.splice(parts.indexOf(part), 1);

  /** The words that `part` takes leave the frame's other arguments. */
  function place(frame, part, key, span) {
    if (key === "span" && overlap(span, frame.predicate)) throw new Error("An argument cannot hold its predicate.");
    part[key] = span;
    const others = frame.arguments.filter((one) => one !== part && !overlap(one.span, span));
    frame.arguments = [...others, ...(key === "span" ? [part] : [])].sort((a, b) => a.span[0] - b.span[0]);
    return part;
  }

  function show(next) {
    let focused;
    const row = (frame, part, [name, key, kind], known, parts) => {
      const words = wordsAt(result.text, part[key]);
      const offer = () => fill(options, known().map((value) => h("option", { value })));
      const [input, options] = suggesting({ value: part[name], maxlength: 200, "aria-label": `The ${name} of "${words}"`, placeholder: name, onfocus: offer, oninput: () => (part[name] = input.value) }, []);
      if (part === next && !part[name]) focused = input;
      return h("div", { class: "row first" }, input, options, h("mark", { class: kind }, h("bdi", {}, words)),
        marker("Use the selection", (span) => place(frame, part, key, span), { class: "small push" }),
        button("Remove", () => (drop(parts, part), show()), { class: "small", "aria-label": `Remove "${words}"` }));
    };
    fill(list, frames.length ? frames.map((frame) => h("div", { class: "frame" },
      row(frame, frame, ["frame", "predicate", "predicate"], () => frameNames, frames),
      frame.arguments.map((one) => row(frame, one, ["role", "span", "argument"], () => rolesOf(frame.frame), frame.arguments)),
      marker(["Mark an ", h("mark", { class: "argument" }, "argument")], (span) => place(frame, { role: "" }, "span", span), { class: "small" }))) : h("p", { class: "soft" }, "No command."));
    focused?.focus();
  }

  function addCommand(predicate) {
    if (frames.some((one) => overlap(one.predicate, predicate))) throw new Error("These words are a predicate already.");
    frames.push({ frame: "", predicate, arguments: [] });
    return frames.at(-1);
  }

  /** With the known names that were meant. New ones have to be confirmed, since they are more often slips. */
  function verdict() {
    const lacking = new Set();
    const named = (typed, known, kind, span) => {
      if (!typed.trim()) throw new Error(`Not saved. Give "${wordsAt(result.text, span)}" a name.`);
      const name = known.find((one) => bare(one) === bare(typed));
      if (!name) lacking.add(`The model has no ${kind(typed.trim())}. ${offering(typed, known)}`);
      return name ?? typed.trim();
    };
    const given = frames.map(({ frame, predicate, arguments: own }) => ({
      frame: named(frame, frameNames, (name) => `frame "${name}"`, predicate),
      predicate,
      arguments: own.map(({ role, span }) => ({ role: named(role, rolesOf(frame), (name) => `role "${name}" in ${frame}`, span), span })),
    }));
    if (lacking.size && !confirm(`${[...lacking].join("\n")}\n\nSave with these new names?`)) throw new Error(`Not saved. ${[...lacking].join(" ")}`);
    return { frames: given.sort((a, b) => a.predicate[0] - b.predicate[0]) };
  }

  show();
  const element = h("div", { class: "frames" },
    field("Select words here, with the mouse or with Shift and the arrows, and mark them.", box), said, list,
    marker(["Mark the ", h("mark", { class: "predicate" }, "predicate"), " of a new command"], addCommand, { class: "small" }));
  return { element, verdict };
}
