// Elements are only ever built here, from nodes and strings, so users' text stays text.

export function h(tag, attributes = {}, ...children) {
  const svg = ["svg", "path", "text"].includes(tag);
  const element = svg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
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

/** `text`, or a span of it, with each [[start, end], colour] marked. Offsets count code points, as JavaScript's do not. */
export function lit(text, marks, [position, last] = [0, Infinity]) {
  const characters = [...text];
  const parts = [];
  for (const [[start, end], colour] of marks.toSorted((a, b) => a[0][0] - b[0][0])) {
    if (start < position || end > last) continue;
    parts.push(characters.slice(position, start).join(""));
    parts.push(h("mark", { class: `pair${colour % 7}` }, characters.slice(start, end).join("")));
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

/** Say `waiting` in `place` while `work` runs, and then its result or its failure. */
export async function reporting(place, waiting, work) {
  fill(place, waiting);
  try {
    fill(place, await work());
  } catch (error) {
    fill(place, h("span", { class: "error" }, error.message));
  }
}
