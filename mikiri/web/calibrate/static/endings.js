// The card of endings, and of the steps that lead from each to the next game.

import { ask } from "/shared/page.js";
import { amount, button, clickAt, conditions, field, gap, item, keys, label, live, marked, more, muted, nameField, pressedKey, remover, row, setting, tick } from "./fields.js";
import { items, reward, showing } from "./rewards.js";
import { chosen, say } from "./stage.js";
import { freeName, get, rename, seen, set, state } from "./state.js";

async function route() {
  const names = Object.keys(get(["routes"]) ?? {});
  const known = names.length && (await chosen("Which route?", { "A new one": null, ...Object.fromEntries(names.map((name) => [name, name])) }));
  if (known) return known;
  const [start, stop] = [get(["pause_key"]) ?? "f7", get(["stop_key"]) ?? "f8"].map((key) => key.toUpperCase());
  say(`In the game, stand where the steps before leave you. Press ${start}, go, and press ${stop}.`, "asking");
  const name = freeName("routes", "way_back");
  set(["routes", name], await ask("/api/route", { draft: state.draft }));
  say();
  return name;
}

// One field for each word, since no shell will split it.
function command(words) {
  const word = (value, place) => field({ value, size: 14, ariaLabel: place ? "Argument" : "Program" }, (input) => (words[place] = input.value));
  return [...words.map(word), button("+", () => words.push(""), { className: "quiet", ariaLabel: "Add an argument" })];
}

function stepRows(steps, step, number) {
  const words = step.run ?? step.start;
  const verb = step.route ? `follow ${step.route}` : step.run ? "run" : step.start ? "start" : "press";
  return [
    row(
      muted(`${number ? "then " : ""}${verb}`),
      ...(words ? command(words) : step.route ? [] : keys(step)),
      gap(),
      label("wait", setting(step, "wait_s", "0.25"), "s"),
      remover("step", () => steps.splice(number, 1)),
    ),
    more(
      step,
      row(
        step.keys ? label("hold for", setting(step, "hold_s", "0.08"), "s") : "",
        step.keys ? tick("repeat", step.repeat ?? false, (on) => (step.repeat = on)) : "",
        label("fail after", setting(step, "limit_s", "30"), "s"),
      ),
      ...conditions(step, "until", "until"),
    ),
  ];
}

function endingItem(part, ending) {
  const add = (text, title, step) => button(text, async () => (ending.reset = [...(ending.reset ?? []), await step()]), { title });
  const isMarked = ending.when?.every((each) => each.picture || each.colour);
  const head = ending.when ? [nameField(part), showing(part), gap(), ending.menu ? muted("a menu") : reward(part, "")] : [muted(`After a ${part.name}`), gap()];
  const runOrStart = async () => ({ [await chosen("What does it do?", { "It does a job, and ends": "run", "It opens the game": "start" })]: [""] });
  return item(
    row(...head, remover(part.name, () => rename("endings", part.name))),
    ...(ending.reset ?? []).flatMap((step, number) => stepRows(ending.reset, step, number)),
    row(
      add("+ Key", "A key that leaves this screen", async () => ({ keys: [await pressedKey()] })),
      add("+ Click", "A click that leaves this screen", clickAt),
      add("+ Route", "A walk back to the fight", async () => ({ route: await route() })),
      add("+ Command", "A program. `mikiri approve` must allow it", runOrStart),
      isMarked ? button("Mark again", async () => (ending.when = [await marked()])) : "",
      gap(),
      ending.when ? label("after", amount(() => ["endings", part.name, "for_s"], "0.3"), "s") : "",
    ),
  );
}

export function endingsCard() {
  const add = (wish, weight) => async () => {
    const when = [await marked()];
    const name = freeName("endings", wish);
    // A picture is sure at once. Any wait lets the agent's keys dismiss the screen unseen.
    set(["endings", name], { ...(!weight && { menu: true }), when, ...(when[0].picture && { for_s: 0 }) });
    // A score is best left as the game's own.
    if (weight && !get(["numbers"])) set(["rewards", name], weight);
  };
  const unseen = (text, name, title) => button(text, () => set(["endings", name], { reset: [] }), { title, hidden: Boolean(get(["endings", name])) });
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
      unseen("Time-out", "timeout", "How to start again when a game has gone on too long"),
      unseen("Crash", "crash", "How to start again when the window is gone"),
    ),
    row(label("A game times out after", amount(() => ["fight", "limit_s"], "600"), "s")),
    row(
      live("span", () => (seen() ? muted(`A game would ${seen().ready ? "" : "not "}begin on this picture.`) : "")),
      gap(),
      button("Mark play", markPlay, { className: "quiet", title: "Tell play from menus by a part of the screen" }),
    ),
  ];
}
