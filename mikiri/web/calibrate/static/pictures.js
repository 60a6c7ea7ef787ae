// Getting pictures of the game, and the strip that shows what the profile makes of each.

import { ask, element } from "/shared/page.js";
import { say, shown } from "./stage.js";
import { $, on, refresh, seen, state, tell } from "./state.js";

const LIVE_MS = 400;
const thumbnails = new Map();

export function show(shot) {
  state.shot = shot ?? null;
  $("frame").hidden = $("remove").disabled = $("clear").disabled = state.shot === null;
  $("empty").hidden = state.shot !== null;
  if (state.shot !== null) $("shot").src = `/shots/${shot}`;
  for (const [id, button] of thumbnails) button.ariaCurrent = id === shot;
  thumbnails.get(shot)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  tell("review");
}

export async function add(shots) {
  await refresh(shots);
  for (const shot of shots) {
    const image = element("img", { src: `/shots/${shot}/small`, alt: `Picture ${shot}`, loading: "lazy" });
    thumbnails.set(shot, element("button", { onclick: () => show(shot) }, image, element("span")));
    $("strip").append(thumbnails.get(shot));
  }
  state.shots.push(...shots);
  show(shots[0] ?? state.shot);
}

async function remove(shots) {
  const place = state.shots.indexOf(state.shot);
  state.shots = state.shots.filter((shot) => !shots.includes(shot));
  for (const shot of shots) {
    thumbnails.get(shot)?.remove();
    thumbnails.delete(shot);
  }
  if (shots.includes(state.shot)) show(state.shots[place] ?? state.shots.at(-1));
  await ask("/api/remove", { shots });
}

async function upload(files) {
  for (const file of files) {
    const path = `/api/upload?${new URLSearchParams({ name: file.name })}`;
    const response = await fetch(path, { method: "POST", body: new Blob([file]) });
    const answer = await response.json().catch(() => ({ error: `${file.name} is too large.` }));
    if (!response.ok) throw new Error(answer.error);
    await add(answer.shots);
  }
}

function ofWindow() {
  if (!state.draft.window) throw new Error("First choose the game's window.");
  return { window: state.draft.window };
}

async function showPaid(shots) {
  // A draft that is not yet valid pays nothing, and the status says why.
  const { steps } = await ask("/api/reward", { draft: state.draft, shots }).catch(() => ({ steps: [] }));
  const { totals = {}, paid = {}, end } = steps.at(-1) ?? {};
  const term = ([name, points]) =>
    element(name in paid ? "b" : "span", { className: points > 0 ? "good" : "bad" }, `${points > 0 ? "+" : ""}${Number(points.toPrecision(3))} ${name}`);
  const terms = Object.entries(totals).map((each) => element("span", {}, term(each)));
  $("paid").hidden = false;
  $("paid").replaceChildren(element("span", { className: "muted" }, `This game has paid${terms.length ? "" : " nothing yet"}${end ? `, and ended in ${end}` : ""}`), ...terms);
}

async function record() {
  const window = ofWindow();
  say("Click the game and play it until it is over. Recording ends when you come back here.", "asking");
  $("record").disabled = true;
  try {
    const { shots } = await ask("/api/record", window);
    await add(shots);
    await showPaid(shots);
    say();
  } finally {
    $("record").disabled = false;
  }
}

// Each picture replaces the one before, so the last stays when something is to be marked on it.
let watching = null;
function stopWatching() {
  watching = null;
  $("live").ariaPressed = false;
}

async function watch() {
  const turn = (watching = {});
  $("live").ariaPressed = true;
  try {
    for (let last = []; watching === turn; await new Promise((wake) => setTimeout(wake, LIVE_MS))) {
      const { shots } = await ask("/api/grab", ofWindow());
      if (watching !== turn) return await remove(shots);
      await add(shots);
      await showPaid(shots);
      await remove(last);
      last = shots;
    }
  } finally {
    if (watching === turn) stopWatching();
  }
}

function caption() {
  for (const [shot, button] of thumbnails) {
    const { values = {}, showing = [] } = seen(shot) ?? {};
    const readings = Object.keys(values).map((name) => `${name} ${shown(name, shot).replace("unknown", "?")}`);
    button.lastChild.textContent = showing.join(", ") || readings[0] || "";
  }
}

$("record").onclick = record;
$("live").onclick = () => (watching ? stopWatching() : watch());
$("open").onclick = () => $("files").click();
$("files").onchange = () => upload([...$("files").files]).finally(() => ($("files").value = ""));
$("remove").onclick = () => remove([state.shot]);
$("clear").onclick = () => remove(state.shots);
addEventListener("paste", (event) => upload([...event.clipboardData.files]));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  upload([...event.dataTransfer.files]);
});
addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  show(state.shots[state.shots.indexOf(state.shot) + step] ?? state.shot);
});
on("question", stopWatching);
on("review", caption);
