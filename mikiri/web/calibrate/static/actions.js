// The cards of what may be pressed in a fight: the agent's choices, and upkeep.

import { element } from "/shared/page.js";
import { askCondition, button, clickAt, conditions, field, gap, item, keys, label, more, muted, nameField, pressedKey, remover, row, setting } from "./fields.js";
import { chosen } from "./stage.js";
import { changed, freeName, get, rename, set, state } from "./state.js";

const TURN = 40;
const LOOKS = { Left: [-TURN, 0], Right: [TURN, 0], Up: [0, -TURN], Down: [0, TURN] };

function motion(press) {
  const axis = (ariaLabel, place) => field({ type: "number", value: press.move[place], ariaLabel }, ({ value }) => (press.move[place] = Math.round(value)));
  return press.move ? label("mouse", axis("Counts right", 0), axis("Counts down", 1)) : "";
}

function pad(press) {
  const options = ["", ...state.pad].map((name) => new Option(name, name, false, name === press.pad?.[0]));
  const onchange = ({ target }) => {
    press.pad = target.value ? [target.value] : [];
    changed({ redraw: false });
  };
  return label("on a gamepad", element("select", { onchange }, ...options));
}

function choice(part, action) {
  const step = (press, number) =>
    row(muted(number ? "then" : "Press"), ...keys(press), gap(), label("for", setting(press, "hold_s", "0.05")), label("wait", setting(press, "wait_s", "0.05")), remover("step", () => action.steps.splice(number, 1)));
  const addStep = async () => action.steps.push({ keys: [await pressedKey()] });
  const press = action.steps ? [gap()] : [...keys(action), motion(action), gap(), label("for", setting(action, "hold_s", "held"), "s")];
  return element(
    "div",
    {},
    row(nameField(part), ...press, remover(part.name, () => rename(part.group, part.name))),
    ...(action.steps ?? []).map(step),
    action.steps ? button("+ Step", addStep, { className: "quiet" }) : "",
    more(action, row(label("costs", setting(action, "cost", "0")), action.steps ? "" : pad(action)), ...conditions(action, "when", "only while"), ...conditions(action, "unless", "not while")),
  );
}

const KINDS = {
  Key: async () => {
    const key = await pressedKey();
    return [key, { keys: [key] }];
  },
  Click: async () => ["click", { ...(await clickAt()), hold_s: 0.05 }],
  "Mouse look": async () => {
    const way = await chosen("Which way does it turn?", Object.fromEntries(Object.keys(LOOKS).map((each) => [each, each])));
    return [way.toLowerCase(), { move: [...LOOKS[way]] }];
  },
  Sequence: async () => ["sequence", { steps: [{ keys: [await pressedKey()] }] }],
};

// `group` gives its table's path, since its name can change.
async function addChoice(group, kind) {
  const [wish, action] = await kind();
  set([...group(), freeName(group(), wish)], action);
}

function choices(group) {
  const part = (name) => ({ name, get group() { return group(); } });
  return [
    ...Object.entries(get(group()) ?? {}).map(([name, action]) => choice(part(name), action)),
    row(muted("Add"), ...Object.entries(KINDS).map(([text, kind]) => button(text, () => addChoice(group, kind)))),
  ];
}

export function actionsCard() {
  const group = (name) => {
    const part = { group: "groups", name };
    const head = row(muted("Group"), nameField(part), gap(), remover(name, () => rename("groups", part.name)));
    return element("div", { className: "group" }, head, ...choices(() => ["groups", part.name]));
  };
  const addGroup = async () => {
    const name = freeName("groups", "group");
    await addChoice(() => ["groups", name], await chosen("What is its first choice?", KINDS));
    // Alone, "wait" is no choice, and each group has its own.
    if (JSON.stringify(get(["actions"])) === '{"wait":{}}') set(["actions"], undefined);
  };
  return [
    ...choices(() => ["actions"]),
    ...Object.keys(get(["groups"]) ?? {}).map(group),
    row(button("New group", addGroup), muted("The agent picks from every group at once.")),
  ];
}

export function upkeepCard() {
  const upkeep = ([name, press]) => {
    const part = { group: "upkeep", name };
    return item(
      row(nameField(part), ...keys(press), gap(), label("at most every", setting(press, "every_s", "1"), "s"), remover(name, () => rename("upkeep", part.name))),
      ...conditions(press, "when", "while"),
    );
  };
  const add = async () => set(["upkeep", freeName("upkeep", "lock_on")], { keys: [await pressedKey()], when: [await askCondition()] });
  return [...Object.entries(get(["upkeep"]) ?? {}).map(upkeep), row(button("New upkeep", add), muted("A key that is pressed for the agent."))];
}
