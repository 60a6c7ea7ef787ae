// The draft profile, as it is in TOML, and what the server makes of it.

import { ask } from "/shared/page.js";

export const $ = (id) => document.getElementById(id);
export const state = { draft: {}, keys: [], shots: [], shot: null, review: { shots: {}, advice: [] } };
export const seen = (shot = state.shot) => state.review.shots[shot];

// "draft": its parts were added or removed. "review": readings changed. "question": one is being asked.
const events = new EventTarget();
export const on = (name, listener) => events.addEventListener(name, listener);
export const tell = (name) => events.dispatchEvent(new Event(name));

const history = [];
let reviews = 0;
export const snapshot = () => JSON.stringify(state.draft);
export const canUndo = () => history.length > 1;

// Typing passes `redraw: false`, since new fields would take the focus from under the user.
export function changed({ redraw = true } = {}) {
  if (history.at(-1) !== snapshot()) history.push(snapshot());
  if (redraw) tell("draft");
  return refresh();
}

export function undo() {
  history.pop();
  state.draft = JSON.parse(history.at(-1));
  return changed();
}

export async function refresh(shots) {
  const number = shots ? reviews : ++reviews;
  const review = await ask("/api/review", { draft: state.draft, shots });
  if (number !== reviews) return;
  state.review = { ...review, shots: { ...(shots && state.review.shots), ...review.shots } };
  tell("review");
}

export const get = (path) => path.reduce((table, key) => table?.[key], state.draft);

// Undefined removes the key, and any table that this leaves empty.
export function set(path, value) {
  const above = path.slice(0, -1);
  const table = above.reduce((parent, key) => (parent[key] ??= {}), state.draft);
  if (value !== undefined) table[path.at(-1)] = value;
  else delete table[path.at(-1)];
  const isAction = above[0] === "actions"; // An empty action is one that waits.
  if (above.length && !isAction && !Object.keys(table).length) set(above, undefined);
}

const TERMS = ["bars", "numbers", "events", "endings"];

export function isTaken(group, name) {
  const groups = group === "actions" ? [group] : TERMS;
  return name in {} || (group !== "actions" && name === "time") || groups.some((each) => get([each, name]));
}

export function freeName(group, ...wishes) {
  for (let number = 2; wishes.every((name) => isTaken(group, name)); number++) {
    wishes.push(`${wishes[0]}_${number}`);
  }
  return wishes.find((name) => !isTaken(group, name));
}

// With no new name, it is removed. Whatever refers to it follows.
export function rename(group, old, name) {
  const renamed = (table = {}) =>
    Object.fromEntries(Object.entries(table).flatMap(([key, value]) => (key !== old ? [[key, value]] : name ? [[name, value]] : [])));
  const keep = (path, value) => set(path, Object.keys(value).length ? value : undefined);
  keep([group], renamed(get([group])));
  if (group === "actions") return;
  keep(["rewards"], renamed(get(["rewards"])));
  for (const list of [["fight", "refills"], ["fight", "restarts"]]) {
    keep(list, (get(list) ?? []).flatMap((each) => (each === old ? (name ?? []) : each)));
  }

  const follow = (conditions = []) =>
    conditions.flatMap((each) => {
      const key = ["bar", "number"].find((kind) => each[kind] === old);
      return !key ? each : name ? Object.assign(each, { [key]: name }) : [];
    });
  keep(["fight", "ready"], follow(get(["fight", "ready"])));
  for (const kind of ["events", "endings"]) {
    for (const [other, screen] of Object.entries(get([kind]) ?? {})) {
      for (const step of screen.reset ?? []) if (step.until) step.until = follow(step.until);
      screen.when = follow(screen.when);
      if (!screen.when.length) rename(kind, other);
    }
  }
}
