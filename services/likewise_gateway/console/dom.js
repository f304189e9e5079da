// Elements are only ever built here, from nodes and strings, so users' text stays text.

export function h(tag, attributes = {}, ...children) {
  const svg = ["svg", "path", "text"].includes(tag);
  const element = svg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  // Or a long label would have to break in the middle of a word.
  const breakable = (child) => (tag === "bdi" && typeof child === "string" ? child.split(/(?<=_)(?=[^_])/).map((part, i) => [i > 0 && h("wbr"), part]) : child);
  return fill(element, children.map(breakable));
}

/** The focus stays where it was or, if that is gone, on `element`, so that the keyboard keeps its place. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (focused && !focused.isConnected) element.tabIndex = -1;
  if (focused) (focused.isConnected ? focused : element).focus({ preventScroll: true });
  return element;
}

export const button = (name, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, name);
export const field = (name, control) => h("label", {}, name, control);
export const status = (className = "soft") => h("p", { role: "status", class: className });
export const when = (time) => new Date(time).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hour12: false });

export function select(attributes, options, chosen) {
  const option = ([value, name = value]) => h("option", { value, selected: value === chosen }, name);
  return h("select", attributes, options.map(option));
}

/** `text`, or a span of it, with each [[start, end], a number or a class] marked. Offsets count code points, as JavaScript's do not. */
export function lit(text, marks, [position, last] = [0, Infinity]) {
  const characters = [...text];
  const parts = [];
  for (const [[start, end], colour] of marks.toSorted((a, b) => a[0][0] - b[0][0])) {
    if (start < position || end > last) continue;
    parts.push(characters.slice(position, start).join(""));
    parts.push(h("mark", { class: typeof colour === "string" ? colour : `pair${colour % 7}` }, characters.slice(start, end).join("")));
    position = end;
  }
  return h("bdi", {}, parts, characters.slice(position, last).join(""));
}

let lists = 0;

/** A text field that suggests `options`, each a [value] or a [value, note]. */
export function suggesting(attributes, options) {
  const id = `list${lists++}`;
  return [h("input", { list: id, autocomplete: "off", ...attributes }), h("datalist", { id }, options.map(([value, label]) => h("option", { value, label })))];
}

export const plural = (count, thing) => `${count.toLocaleString()} ${thing}${count === 1 ? "" : "s"}`;

const latest = new WeakMap();

/** Say `waiting` in `place` while `work` runs, and then its result or its failure, unless later work has begun there. */
export async function reporting(place, waiting, work) {
  const ticket = {};
  const isLatest = () => latest.get(place) === ticket;
  latest.set(place, ticket);
  fill(place, waiting);
  const outcome = await work(isLatest).catch((error) => h("span", { class: "error" }, error.message));
  if (isLatest()) fill(place, outcome);
}

/** As `reporting`, but what is asked for while it is busy is ignored. */
export function oneAtATime(place) {
  let busy = false;
  return (waiting, work) => busy || reporting(place, waiting, () => {
    busy = true;
    return work().finally(() => (busy = false));
  });
}

/** Run `work` every two seconds until the view is left. A failure is for the header to report. */
export function every(signal, work) {
  setTimeout(() => signal.aborted || work().catch(() => {}).then(() => every(signal, work)), 2000);
}

/** The span of the words that are selected in a text box, if any are. */
export function selectedSpan({ value, selectionStart, selectionEnd }) {
  const [, space, words] = value.slice(selectionStart, selectionEnd).match(/^(\s*)(.*?)\s*$/s);
  const start = [...value.slice(0, selectionStart)].length + space.length;
  return words ? [start, start + [...words].length] : null;
}

export const wordsAt = (text, span) => [...text].slice(...span).join("");
