// What Review offers next. `isMine` tells whether a result is new to this reviewer, and claims it.

import { catalogue, get, sourceOf } from "./api.js";
import { count } from "./filters.js";

const CHECK_EVERY = 5; // texts
const SHORT = 20; // texts
const PATIENCE = 3000; // milliseconds for the order, after which the newest come first for a while

/** The first of `sources` that the filter `wanted` finds, and that is mine. It takes those before it off the list. */
async function firstOf(sources, wanted, isMine) {
  for (; sources.length; sources.shift()) {
    const [found] = (await get("v1/decisions", { ...wanted, source: sources[0] })).results;
    if (found && (await isMine(found))) return found;
  }
}

/** The abstentions, with a few routed decisions that are drawn at random. */
export function abstentions({ model }, kept, isMine) {
  const wanted = { abstained: true, reviewed: false, follow_up: false, for_model: model };
  const checks = (kept.checks ??= []); // the sources of the spot checks

  /** The sources of those that would teach the most, taking the models in turns. A short queue needs no order. */
  async function suggest() {
    if ((await count(wanted)) <= SHORT) return [];
    const names = model ? [model] : catalogue.models.map(({ name }) => name);
    const late = new Promise((resolve) => setTimeout(resolve, PATIENCE, []));
    const lists = await Promise.all(names.map((name) => Promise.race([get("v1/suggestions", { model: name }).catch(() => []), late])));
    return lists.flatMap((list) => list.map((source, rank) => [rank, source])).sort((a, b) => a[0] - b[0]).map(([, source]) => source);
  }

  /** The most telling, or else the newest. */
  async function waiting() {
    if (!kept.suggested?.length && kept.seen.length >= (kept.suggestAt ?? 0)) {
      kept.suggested = await suggest();
      kept.suggestAt = kept.seen.length + SHORT;
    }
    const suggested = await firstOf(kept.suggested, wanted, isMine);
    if (suggested) return suggested;
    for (let before; before !== null;) {
      const page = await get("v1/decisions", { ...wanted, before });
      for (const found of page.results) if (await isMine(found)) return found;
      before = page.next;
    }
  }

  async function check() {
    const found = await get("v1/spot-check", { model });
    if (!found || kept.seen.includes(sourceOf(found))) return;
    checks.push(sourceOf(found));
    return found;
  }

  return {
    waiting,
    check,
    next: async () => ((kept.seen.length + 1) % CHECK_EVERY === 0 && (await check())) || waiting(),
    left: () => count(wanted),
    drawn: (result) => (checks.includes(sourceOf(result)) ? { spot_check: true } : {}),
    empty: "Nothing to review. Texts that a model is not sure of appear here.",
  };
}

/** The texts on which a shadow and the live version differ, in a random order. */
export function disagreements({ model, shadow, live }, kept, isMine) {
  const draw = () => get("v1/shadow/draw", { model, version: shadow, live_version: live });
  const next = async () => firstOf(await draw(), { shadow }, isMine);
  return {
    next,
    left: async () => (await get("v1/shadow", { model, version: shadow, live_version: live, limit: 0 })).unsampled,
    drawn: () => ({ trial: shadow }),
    empty: "Every text on which the two differ has been judged.",
  };
}
