// Whatever needs the teaching token: its effect is shown first, and only Apply carries it out.

import { catalogue, post, reviewer } from "./api.js";
import { button, field, fill, h, reporting, status } from "./dom.js";

const secret = { token: "" }; // until the page is closed

const input = (of, name, more) => h("input", { value: of[name], oninput: ({ target }) => (of[name] = target.value), ...more });

/**
 * Preview `request` to `how.path` in `place`, and offer to apply it. The rest of `how` are functions of an answer:
 * its `effect`, whether it `changes` anything, the fields that `pin` the order to it, and the words when it is `done`.
 * It may `merge` the preview into the last answer.
 * Other `variants` to preview, and a `consent` that Apply needs, are each a name and fields for the request.
 */
export function preview(place, request, how) {
  const { path, effect, changes, pin, variants, consent, merge, done, onapplied } = how;
  const [body, said] = [h("div"), status()];
  const send = (more) => post(path, { ...request, ...more }, { "Likewise-Teaching-Token": secret.token });
  const again = (more) => preview(place, { ...request, ...more }, how);

  function askForToken() {
    const onsubmit = (event) => {
      event.preventDefault();
      again();
    };
    const token = input(secret, "token", { type: "password", required: true, autocomplete: "off", pattern: "[ -~]+", title: "Latin letters, digits and signs" });
    fill(body, h("form", { class: "row", onsubmit }, field("Teaching token", token), h("button", {}, "Continue")));
    token.focus();
    if (secret.token) throw new Error("That is not the teaching token.");
    return "This needs the teaching token.";
  }

  /** After a conflict, whatever the request was made from is out of date. */
  function refresh(error) {
    if (error.status === 409) onapplied?.();
    throw error;
  }

  function offer(previewed) {
    const state = h("p", {}, h("b", {}, "Preview."), " Nothing has changed yet.");
    const [condition, granted] = consent?.(previewed) || [];
    let order;
    const apply = () => reporting(said, "Applying…", async () => {
      fill(actions);
      fill(state);
      order ??= { apply: true, by: reviewer.name || null, ...pin?.(previewed), ...granted };
      const answer = await send(order).catch((error) => {
        const isRefused = error.status < 500;
        fill(state, isRefused ? "This was not applied." : "It is not known whether this was applied. Asking again will not apply it twice.");
        fill(actions, isRefused ? button("Preview again", () => again()) : button("Ask again", apply));
        return refresh(error);
      });
      fill(body, effect(merge?.(previewed, answer) ?? answer));
      await catalogue.load();
      onapplied?.(answer);
      return done(answer);
    });
    const applying = button("Apply", apply, { class: "primary", disabled: Boolean(condition) });
    const actions = h("div", { class: "row" },
      field("Your name, for the audit trail", input(reviewer, "name", { maxlength: 200 })),
      variants?.(previewed).filter(Boolean).map(([name, more]) => button(name, () => again(more))),
      condition && h("label", { class: "check" }, h("input", { type: "checkbox", onchange: ({ target }) => (applying.disabled = !target.checked) }), condition),
      button("Cancel", () => fill(place), { class: "push" }),
      applying);
    fill(body, state, effect(previewed), changes(previewed) && actions);
    body.scrollIntoView({ block: "nearest" });
  }

  fill(place, h("div", { class: "proposal" }, body, said));
  reporting(said, "Working out the effect…", () => catalogue.load().then(() => send()).then(offer, (error) => (error.status === 403 ? askForToken() : refresh(error))));
}
