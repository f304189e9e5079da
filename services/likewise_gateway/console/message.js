// A long message: once and whole, with the cited passages lit and what was not judged dimmed.

import { button, h, lit } from "./dom.js";

const LONG = 280; // characters, as in core/messages.py

export const isLong = (text) => [...text].length > LONG;
const holds = (spans, offset) => spans.some(([start, end]) => start <= offset && offset < end);

/** `marks` are as for `lit`, and `passages` are spans. */
export function message({ text, judged }, marks, passages) {
  const length = [...text].length;
  const [counted, cited] = [judged ?? [[0, length]], isLong(text) ? passages : []];
  const cuts = [...new Set([0, length, ...counted.flat(), ...cited.flat()])].sort((a, b) => a - b);
  const parts = cuts.slice(1).map((end, i) => {
    const kind = holds(cited, cuts[i]) ? "passage" : !holds(counted, cuts[i]) && "aside";
    return h("span", { class: kind }, [...lit(text, marks, [cuts[i], end]).childNodes]);
  });
  const whole = h("p", { class: `text${isLong(text) ? " long" : ""}`, tabindex: isLong(text) && 0 }, h("bdi", {}, parts));
  // A phone shows no scroll bar.
  const more = button("Show the whole text", () => (whole.classList.add("whole"), whole.focus(), (more.hidden = true)), { class: "small", hidden: true });
  requestAnimationFrame(() => {
    whole.scrollTo(0, (whole.querySelector(".passage")?.offsetTop ?? 0) - whole.clientHeight / 4);
    more.hidden = whole.scrollHeight <= whole.clientHeight + 1;
  });
  const aside = parts.some((part) => part.className === "aside" && part.textContent.trim());
  const notes = [cited.length > 0 && "The passages that are most like the examples are lit.", aside && "Grey text was not judged."];
  return [whole, more, " ", notes.some(Boolean) && h("small", {}, notes.filter(Boolean).join(" "))];
}
