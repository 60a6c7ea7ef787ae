// The card of bars, numbers and events.

import { ask, element } from "/shared/page.js";
import { amount, button, gap, item, label, live, muted, nameField, remover, row, tick } from "./fields.js";
import { show } from "./pictures.js";
import { chosen, drag, say, shown, typed } from "./stage.js";
import { changed, freeName, get, rename, seen, set, state } from "./state.js";

const DRAG_BAR = "Drag over the bar's whole length, in a picture where it is well filled.";
const DRAG_NUMBER = "Drag over the digits without their label, and leave room for the number to grow.";
const DRAG_ICONS = "Drag over the row of icons, and leave room for more.";

async function fitBar(known, centred) {
  const box = await drag(DRAG_BAR);
  return ask("/api/bar", { shot: state.shot, box, known, centred });
}

// Null if the picture is skipped, which a known number allows.
async function lesson(box, icons, known) {
  let hint = icons ? "How many icons are in the box?" : "What does the box say? Type it as it shows.";
  const others = Object.values(get(["numbers"]) ?? {});
  for (let mood; ; mood = "failed") {
    const text = await typed(hint, box, mood, Boolean(known));
    if (text === null) return null;
    try {
      return { table: await ask("/api/teach", { shot: state.shot, box, text, icons, known, others }), text };
    } catch (error) {
      hint = error.message;
    }
  }
}

// The first thing that is always there also tells a game from a menu.
function add(group, name, table, reward, ready) {
  set([group, name], table);
  set(["rewards", name], reward);
  if (ready && !get(["fight", "ready"])) set(["fight", "ready"], [ready]);
}

// What a reading means decides its name and its sign. `lost` is the reward for losing it all.
const MY_HEALTH = "My health", FOES_HEALTH = "A foe's health", SUPPLY = "Ammunition, stamina or the like";
const BARS = { [MY_HEALTH]: ["player_hp", -10], [FOES_HEALTH]: ["boss_hp", 10], [SUPPLY]: ["supply", 0] };
const NUMBERS = {
  "My score, or kills": { wish: "score", counts: "gains", each: 1 },
  "Foes that are left": { wish: "foes", counts: "losses", each: 1 },
  [MY_HEALTH]: { wish: "health", counts: "both", lost: -1 },
  [FOES_HEALTH]: { wish: "foe_hp", counts: "losses", lost: 1 },
  "My lives": { wish: "lives", counts: "losses", each: -1 },
  [SUPPLY]: { wish: "supply", counts: "both", each: 0 },
};

async function addBar() {
  const table = await fitBar();
  const [wish, lost] = await chosen("What does this bar show?", BARS);
  const name = freeName("bars", wish);
  add("bars", name, table, lost, lost && { bar: name, above: 0 });
}

const addCentredBar = async () => add("bars", freeName("bars", "posture"), await fitBar(undefined, true), 0);

async function addNumber(icons) {
  const { table, text } = await lesson(await drag(icons ? DRAG_ICONS : DRAG_NUMBER), icons);
  const { wish, counts, each, lost } = await chosen("What does it count?", NUMBERS);
  const name = freeName("numbers", wish);
  // The picture may show it nearly gone, so a number is taken to be out of 100 or more.
  const whole = Math.max(Number(text.replace(/\D/g, "")), icons ? 1 : 100);
  const reward = each ?? Number((((counts === "both" ? -1 : 1) * lost) / whole).toPrecision(2));
  add("numbers", name, { ...table, counts }, reward, !icons && reward && { number: name });
  if (wish !== "score") return;
  set(["fight", "restarts"], [...(get(["fight", "restarts"]) ?? []), name]);
  // Points come in any size, and the learner does best with rewards near 1.
  if (!get(["bars"])) set(["train", "learner", "clip_rewards"], get(["train", "learner", "clip_rewards"]) ?? true);
}

async function addChange() {
  const box = await drag("Drag over a part of the screen that changes only when the agent has earned something.");
  add("events", freeName("events", "change"), { when: [{ box, moving: true }] }, 1);
}

async function addSign() {
  const box = await drag("Drag over something that appears when the agent has earned something.");
  add("events", freeName("events", "event"), { when: [await ask("/api/mark", { shot: state.shot, box })] }, 1);
}

// Goes on from one unread picture to the next, until the user cancels or none is left.
async function teach(part) {
  const skipped = new Set();
  const isUnread = (shot) => seen(shot)?.values[part.name] === null && !seen(shot).showing.length && !skipped.has(shot);
  const nextUnread = () => {
    const place = state.shots.indexOf(state.shot);
    return [...state.shots.slice(place), ...state.shots.slice(0, place)].find(isUnread);
  };
  if (state.shot === null) throw new Error("First record a game, or open a screenshot.");
  do {
    show(nextUnread() ?? state.shot);
    const known = get(["numbers", part.name]);
    const taught = await lesson(known.box, "icon" in known.glyphs, known);
    if (taught) set(["numbers", part.name], taught.table);
    else skipped.add(state.shot);
    await changed();
  } while (nextUnread() && untaught(get(["numbers", part.name])).length);
  say(nextUnread() ? "Some pictures are still unread. If they are of play, teach again." : `${part.name} can be read in every picture of play${skipped.size ? " that was not skipped" : ""}.`);
}

const DIGITS = [..."0123456789"];
const untaught = ({ glyphs }) => ("icon" in glyphs ? [] : DIGITS.filter((digit) => !(digit in glyphs)));

export const reward = (part, unit) => label("reward", amount(() => ["rewards", part.name], "0"), unit);

function head(part, unit, ...reading) {
  return row(nameField(part), ...reading, gap(), reward(part, unit), remover(part.name, () => rename(part.group, part.name)));
}

const reading = (part) =>
  live("output", () => element("span", { className: shown(part.name) === "unknown" ? "bad" : "good" }, shown(part.name)));

function listedIn(key, part, text) {
  const names = () => get(["fight", key]) ?? [];
  const list = (on) => set(["fight", key], [...names().filter((name) => name !== part.name), ...(on ? [part.name] : [])]);
  return tick(text, names().includes(part.name), list);
}

function endAtZero(part, kind, below) {
  const add = () => set(["endings", freeName("endings", `no_${part.name}`)], { when: [{ [kind]: part.name, below }] });
  return button("End at 0", add, { className: "quiet", title: "Adds an ending" });
}

function barItem(part, bar) {
  return item(
    head(part, "if lost", reading(part)),
    row(
      button("Drag again", async () => set(["bars", part.name], await fitBar(bar))),
      listedIn("refills", part, "refills at a new life"),
      listedIn("revives", part, "I can revive"),
      // Without a marker, an empty bar is unknown.
      ["caps", "rail"].includes(bar.marker) ? endAtZero(part, "bar", 0.01) : "",
    ),
  );
}

const UNITS = { gains: "for each gained", losses: "for each lost", both: "for each gained, less lost" };

function numberItem(part, number) {
  const icons = "icon" in number.glyphs;
  const digits = DIGITS.map((digit) => element(digit in number.glyphs ? "span" : "s", {}, digit));
  return item(
    head(part, UNITS[number.counts ?? "gains"], reading(part)),
    row(
      button("Teach", () => teach(part), { className: untaught(number).length ? "primary" : "" }),
      icons ? "" : element("span", { className: "glyphs good", title: "Struck digits have not been taught" }, ...digits),
      button("Drag again", async () => (number.box = await drag(icons ? DRAG_ICONS : DRAG_NUMBER))),
      (number.counts ?? "gains") === "gains" ? listedIn("restarts", part, "a fall to 0 is a new game") : endAtZero(part, "number", 1),
    ),
  );
}

export const showing = (part) =>
  live("output", () => (seen()?.showing.includes(part.name) ? element("span", { className: "good" }, "showing") : ""));

export function items(group, make) {
  return Object.entries(get([group]) ?? {}).map(([name, table]) => make({ group, name }, table));
}

export function rewardsCard() {
  const clip = ["train", "learner", "clip_rewards"];
  return [
    ...items("bars", barItem),
    ...items("numbers", numberItem),
    ...items("events", (part) => item(head(part, "each", showing(part)))),
    row(
      button("Bar", addBar),
      button("Centred bar", addCentredBar, { title: "A bar that grows both ways, as posture does" }),
      button("Number", () => addNumber(false)),
      button("Icons", () => addNumber(true), { title: "Lives, as a row of icons" }),
      button("Sign", addSign, { title: "A reward when something appears" }),
      button("Change", addChange, { title: "A reward when a part of the screen changes" }),
    ),
    row(
      label("Survival", amount(() => ["rewards", "time"], "0"), "a second"),
      gap(),
      tick("clip rewards to ±1", get(clip) ?? false, (on) => set(clip, on)),
    ),
  ];
}
