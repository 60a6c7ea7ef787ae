// The controls that the cards are made of. A path is a function, since a name can change.

import { ask, element } from "/shared/page.js";
import { chosen, drag, point, question, say } from "./stage.js";
import { $, changed, get, isTaken, on, rename, set, state } from "./state.js";

export const row = (...parts) => element("div", { className: "row" }, ...parts);
export const item = (...rows) => element("div", { className: "item" }, ...rows);
export const gap = () => element("span", { className: "gap" });
export const muted = (text) => element("span", { className: "muted" }, text);
export const label = (...parts) => element("label", {}, ...parts);

// A button that edits the draft.
export function button(text, edit, properties = {}) {
  const onclick = async () => {
    await edit();
    await changed();
  };
  return element("button", { onclick, ...properties }, text);
}

export const remover = (what, edit) => button("✕", edit, { className: "quiet", ariaLabel: `Remove ${what}` });

export function field(properties, edit) {
  const made = element("input", properties);
  made.onchange = () => {
    edit(made);
    changed({ redraw: false });
  };
  return made;
}

// Left empty, the key is left out, and `usual` holds.
export function amount(path, usual, properties = {}) {
  const given = { type: "number", step: "any", value: get(path()) ?? "", placeholder: usual, ...properties };
  return field(given, ({ value }) => set(path(), value === "" ? undefined : Number(value)));
}

export const tick = (text, checked, edit) => label(field({ type: "checkbox", checked }, (box) => edit(box.checked)), text);

// `part` is {group, name}, and is kept up to date.
export function nameField(part) {
  return field({ className: "name", value: part.name, ariaLabel: "Name" }, (input) => {
    const name = input.value.trim();
    if (name && !isTaken(part.group, name)) {
      rename(part.group, part.name, name);
      part.name = name;
    } else if (name !== part.name) {
      say(`"${name}" cannot be used: a name must be new, and not empty.`, "failed");
    }
    input.value = part.name;
  });
}

// Something that is filled in again whenever the readings change.
export function live(tag, fill) {
  const made = element(tag, { className: "live" });
  made.fill = () => made.replaceChildren(...[fill()].flat());
  made.fill();
  return made;
}
on("review", () => document.querySelectorAll(".live").forEach((each) => each.fill()));

const CODES = {
  Escape: "esc", ControlLeft: "ctrlleft", Minus: "-", Equal: "=", BracketLeft: "[", BracketRight: "]", Semicolon: ";",
  Quote: "'", Backquote: "`", Backslash: "\\", Comma: ",", Period: ".", Slash: "/",
  ControlRight: "ctrlright", ContextMenu: "menu",
};

// By its place on the keyboard, as a profile names it.
export const pressedKey = () =>
  question("Press the key, or click in this bar with a mouse button.", (answer, until) => {
    const take = (event, key) => {
      event.preventDefault();
      event.stopPropagation();
      if (state.keys.includes(key)) answer(key);
      else say(`A profile cannot use ${event.code ?? "that button"}. Press another key.`, "failed");
    };
    const named = ({ code }) => CODES[code] ?? code.replace(/^(Key|Digit|Arrow)/, "").replace(/^Numpad(?=\D)/, "numpad_").toLowerCase();
    document.activeElement.blur();
    addEventListener("keydown", (event) => take(event, named(event)), { ...until, capture: true });
    $("hint").addEventListener("pointerdown", (event) => take(event, `mouse_${["left", "middle", "right", "back", "forward"][event.button]}`), until);
  });
$("hint").oncontextmenu = (event) => event.preventDefault();

export const clickAt = async () => ({ keys: ["mouse_left"], at: await point("Click the place in the picture.") });

// The keys of an action or of a reset's step.
export function keys(press) {
  const without = (key) => () => {
    press.keys = press.keys.filter((other) => other !== key);
    if (key.startsWith("mouse")) delete press.at;
  };
  const add = async () => {
    const key = await pressedKey();
    press.keys = [...new Set([...(press.keys ?? []), key])];
  };
  return [
    ...(press.keys ?? []).map((key) => button(key, without(key), { className: "key", title: "Remove this key" })),
    press.at ? muted(`at ${press.at.map((side) => `${Math.round(100 * side)}%`).join(", ")}`) : "",
    button("+", add, { className: "quiet", ariaLabel: "Add a key", title: "Add a key to press with it" }),
  ];
}

// A number that lives in an object of the draft, which has no name to find it by.
export function setting(table, key, usual, ariaLabel) {
  const edit = ({ value }) => (value === "" ? delete table[key] : (table[key] = Number(value)));
  return field({ type: "number", step: "any", value: table[key] ?? "", placeholder: usual, ariaLabel }, edit);
}

// What is seldom needed. It stays open when the cards are drawn again.
const opened = new WeakSet();
export function more(owner, ...rows) {
  const ontoggle = ({ target }) => (target.open ? opened.add(owner) : opened.delete(owner));
  return element("details", { open: opened.has(owner), ontoggle }, element("summary", {}, "More"), ...rows);
}

export async function marked(hint = "Find a picture of that screen, and drag over words or a shape that only it has.") {
  const box = await drag(hint);
  return ask("/api/mark", { shot: state.shot, box });
}

export async function askCondition() {
  const ofKind = (kind) => Object.keys(get([`${kind}s`]) ?? {}).map((name) => [name, { [kind]: name, above: 0 }]);
  const options = { "A part of the screen": null, ...Object.fromEntries(["bar", "number"].flatMap(ofKind)) };
  return (await chosen("What does it depend on?", options)) ?? marked();
}

// The rows of a list of conditions, with a button that adds one.
export function conditions(table, key, word) {
  const list = table[key] ?? [];
  const condition = (each, number) =>
    row(
      muted(`${word} ${each.bar ?? each.number ?? "the marked part"}`),
      ...(each.box || each.absent ? [] : [label("is above", setting(each, "above", "")), label("below", setting(each, "below", ""))]),
      each.box && !("moving" in each) ? tick("is absent", each.absent ?? false, (on) => (each.absent = on)) : "",
      gap(),
      remover("condition", () => list.splice(number, 1)),
    );
  const add = async () => (table[key] = [...list, await askCondition()]);
  return [...list.map(condition), button(`+ ${word}`, add, { className: "quiet" })];
}
