// The draft profile, as it is in TOML, and what the server makes of it.

import { ask } from "/shared/page.js";

export const $ = (id) => document.getElementById(id);
export const state = { draft: {}, keys: [], pad: [], shots: [], shot: null, review: { shots: {}, advice: [] } };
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
  // An empty action is one that waits, and an empty time-out is yet to get its steps.
  const mayBeEmpty = above[0] === "actions" || (above[0] === "groups" && above[2]) || (above[0] === "endings" && above[1]);
  if (above.length && !mayBeEmpty && !Object.keys(table).length) set(above, undefined);
}

const TERMS = ["bars", "numbers", "events", "endings"];

// A group is the name of a table, or the path to one.
export function isTaken(group, name) {
  const isTerm = TERMS.includes(group);
  return name in {} || (isTerm && name === "time") || (isTerm ? TERMS : [group]).some((each) => get([each, name].flat()));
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
  keep([group].flat(), renamed(get([group].flat())));
  if (!TERMS.includes(group)) return;
  keep(["rewards"], renamed(get(["rewards"])));
  for (const list of [["fight", "refills"], ["fight", "revives"], ["fight", "restarts"]]) {
    keep(list, (get(list) ?? []).flatMap((each) => (each === old ? (name ?? []) : each)));
  }

  const follow = (conditions = []) =>
    conditions.flatMap((each) => {
      const key = ["bar", "number"].find((kind) => each[kind] === old);
      return !key ? each : name ? Object.assign(each, { [key]: name }) : [];
    });
  keep(["fight", "ready"], follow(get(["fight", "ready"])));
  for (const choices of [get(["actions"]) ?? {}, ...Object.values(get(["groups"]) ?? {})]) {
    for (const choice of Object.values(choices)) for (const key of ["when", "unless"]) if (choice[key]) choice[key] = follow(choice[key]);
  }
  for (const kind of ["events", "endings", "upkeep"]) {
    for (const [other, screen] of Object.entries(get([kind]) ?? {})) {
      for (const step of screen.reset ?? []) if (step.until) step.until = follow(step.until);
      if (!screen.when) continue;
      screen.when = follow(screen.when);
      if (!screen.when.length) rename(kind, other);
    }
  }
}
