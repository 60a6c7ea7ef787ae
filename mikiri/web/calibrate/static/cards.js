// The cards of the game, the view, the actions and the endings.

import { ask, element } from "/shared/page.js";
import { amount, button, clickAt, field, gap, item, keys, label, live, muted, nameField, pressedKey, remover, row, tick } from "./fields.js";
import { items, reward, rewardsCard, showing } from "./rewards.js";
import { drag } from "./stage.js";
import { $, freeName, get, on, rename, seen, set, state } from "./state.js";

async function listWindows() {
  // A machine with no desktop can still work from screenshots.
  const { titles } = await ask("/api/windows").catch(() => ({ titles: [] }));
  $("titles").replaceChildren(...titles.map((value) => element("option", { value })));
}

function gameCard() {
  const text = (key, properties) => field({ value: get([key]), ...properties }, ({ value }) => set([key], value.trim()));
  const title = text("window", { className: "title", placeholder: "Pick or type its title. * is any text", onfocus: listWindows });
  title.setAttribute("list", "titles");
  return [
    row(label("Window", title)),
    row(label("Name", text("name", { size: 14 })), gap(), label(amount(() => ["rate"], "10"), "steps a second")),
    "calibrated" in state.draft ? row(tick("I have checked it against my game", get(["calibrated"]), (on) => set(["calibrated"], on))) : "",
  ];
}

function viewCard() {
  const colour = ["train", "env", "colour"];
  return [
    row(
      button("Drag the view", async () => set(["view"], await drag("Drag over the part of the game that the agent needs to see."))),
      button("Whole window", () => set(["view"], undefined), { className: "quiet", hidden: !get(["view"]) }),
    ),
    row(
      label(amount(() => ["train", "env", "size"], "64", { min: 36, max: 256, step: 4 }), "pixels a side"),
      tick("in colour", get(colour) ?? false, (on) => set(colour, on)),
    ),
  ];
}

function actionsCard() {
  const action = (part, press) =>
    row(
      nameField(part),
      ...keys(press),
      gap(),
      label("for", amount(() => ["actions", part.name, "hold_s"], "held", { title: "Left empty, until the next action" }), "s"),
      remover(part.name, () => rename("actions", part.name)),
    );
  const addKey = async () => {
    const key = await pressedKey();
    set(["actions", freeName("actions", key)], { keys: [key] });
  };
  const addClick = async () => set(["actions", freeName("actions", "click")], { ...(await clickAt()), hold_s: 0.05 });
  return [...items("actions", action), row(muted("Add"), button("Key", addKey), button("Click", addClick))];
}

async function marked(hint = "Find a picture of that screen, and drag over words or a shape that only it has.") {
  const box = await drag(hint);
  return ask("/api/mark", { shot: state.shot, box });
}

function endingItem(part, ending) {
  const addStep = (step) => (ending.reset = [...(ending.reset ?? []), step]);
  const step = (press, number) =>
    row(
      muted(number ? "then" : "Press"),
      ...keys(press),
      gap(),
      press.until ? muted("until a condition holds") : label("wait", amount(() => ["endings", part.name, "reset", number, "wait_s"], "0.25"), "s"),
      remover("step", () => ending.reset.splice(number, 1)),
    );
  const isStill = ending.when.some((each) => each.moving === false);
  return item(
    row(nameField(part), showing(part), gap(), ending.menu ? muted("a menu") : reward(part, ""), remover(part.name, () => rename("endings", part.name))),
    ...(ending.reset ?? []).map(step),
    row(
      button("+ Key", async () => addStep({ keys: [await pressedKey()] }), { title: "A key that leaves this screen" }),
      button("+ Click", async () => addStep(await clickAt()), { title: "A click that leaves this screen" }),
      isStill ? muted("The view is still") : button("Mark again", async () => (ending.when = [await marked()])),
      gap(),
      label("after", amount(() => ["endings", part.name, "for_s"], "0.3"), "s"),
    ),
  );
}

function endingsCard() {
  const add = (wish, weight) => async () => {
    const when = [await marked()];
    const name = freeName("endings", wish);
    // A picture is sure at once. Any wait lets the agent's keys dismiss the screen unseen.
    set(["endings", name], { ...(!weight && { menu: true }), when, ...(when[0].picture && { for_s: 0 }) });
    // A score is best left as the game's own.
    if (weight && !get(["numbers"])) set(["rewards", name], weight);
  };
  const addStill = () => set(["endings", freeName("endings", "still")], { when: [{ box: get(["view"]) ?? [0, 0, 1, 1], moving: false }], for_s: 2 });
  const markPlay = async () => set(["fight", "ready"], [await marked("Drag over something that shows when a game begins, and in no menu.")]);
  return [
    ...items("endings", endingItem),
    row(
      muted("Add"),
      button("Death", add("death", -1)),
      button("Victory", add("victory", 1)),
      button("Menu", add("menu"), { title: "A screen on the way to the next game" }),
      button("Still screen", addStill, { title: "The game is over when the view stops moving" }),
    ),
    row(
      live("span", () => (seen() ? muted(`A game would ${seen().ready ? "" : "not "}begin on this picture.`) : "")),
      gap(),
      button("Mark play", markPlay, { className: "quiet", title: "Tell play from menus by a part of the screen" }),
    ),
  ];
}

const CARDS = { game: gameCard, view: viewCard, rewards: rewardsCard, actions: actionsCard, endings: endingsCard };
on("draft", () => Object.entries(CARDS).forEach(([id, card]) => $(id).replaceChildren(...card())));
