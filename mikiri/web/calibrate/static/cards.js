// The cards of the game and the view, and the drawing of all cards.

import { ask, element } from "/shared/page.js";
import { actionsCard, upkeepCard } from "./actions.js";
import { endingsCard } from "./endings.js";
import { amount, button, field, gap, label, muted, pressedKey, row, tick } from "./fields.js";
import { rewardsCard } from "./rewards.js";
import { drag } from "./stage.js";
import { $, get, on, set, state } from "./state.js";

const HOTKEYS = { stop: "f8", pause: "f7", takeover: "f6" };

function hotkey([role, usual]) {
  const path = [`${role}_key`];
  return [muted(role), button(get(path) ?? usual, async () => set(path, await pressedKey()), { title: "Pick another key" })];
}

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
    row(...Object.entries(HOTKEYS).flatMap(hotkey)),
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

const CARDS = { game: gameCard, view: viewCard, rewards: rewardsCard, actions: actionsCard, endings: endingsCard, upkeep: upkeepCard };
on("draft", () => Object.entries(CARDS).forEach(([id, card]) => $(id).replaceChildren(...card())));
