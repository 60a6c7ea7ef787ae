// The picture: the boxes drawn over it, and the drags and answers that are asked of the user.

import { element } from "/shared/page.js";
import { $, get, on, seen, state, tell } from "./state.js";

const IDLE = "Mark things from the cards on the right. ← and → step through the pictures.";
export class Cancelled extends Error {}
let cancel = () => {};
let dragged = null;

export function say(text = IDLE, mood = "") {
  $("hint").textContent = text;
  $("prompt").className = `row ${mood}`;
}

// One question at a time. `listen` gets a function to answer with, and a signal that ends it.
export function question(hint, listen, mood = "asking") {
  cancel();
  tell("question");
  const listeners = new AbortController();
  return new Promise((resolve, reject) => {
    const ending = (settle) => (value) => {
      listeners.abort();
      cancel = () => {};
      for (const id of ["cancel", "answer", "teach", "loupe", "skip"]) $(id).hidden = true;
      $("options").replaceChildren();
      $("stage").classList.remove("armed");
      dragged = null;
      say();
      draw();
      settle(value);
    };
    cancel = () => ending(reject)(new Cancelled());
    say(hint, mood);
    $("cancel").hidden = false;
    listen(ending(resolve), { signal: listeners.signal });
  });
}

function pointAt(event) {
  const { left, top, width, height } = $("shot").getBoundingClientRect();
  const fraction = (value) => Number(Math.min(1, Math.max(0, value)).toFixed(4));
  return [fraction((event.clientX - left) / width), fraction((event.clientY - top) / height)];
}

function onPicture(hint, listen) {
  if (state.shot === null) throw new Error("First record a game, or open a screenshot.");
  return question(hint, (answer, until) => {
    $("stage").classList.add("armed");
    listen(answer, until);
  });
}

export const point = (hint) =>
  onPicture(hint, (answer, until) => $("frame").addEventListener("click", (event) => answer(pointAt(event)), until));

export const drag = (hint) =>
  onPicture(hint, (answer, until) => {
    let from = null;
    const follow = (event) => {
      if (!from) return;
      const [x, y] = pointAt(event);
      dragged = [Math.min(from[0], x), Math.min(from[1], y), Math.max(from[0], x), Math.max(from[1], y)];
      draw();
    };
    const begin = (event) => {
      const onScrollbar = event.target === $("stage") && (event.offsetX >= event.target.clientWidth || event.offsetY >= event.target.clientHeight);
      if (event.button === 0 && !onScrollbar) from = pointAt(event);
    };
    const end = (event) => {
      follow(event);
      const { width, height } = $("shot").getBoundingClientRect();
      if (from && (dragged[2] - dragged[0]) * width >= 2 && (dragged[3] - dragged[1]) * height >= 2) answer(dragged);
      from = null;
    };
    $("stage").addEventListener("pointerdown", begin, until);
    addEventListener("pointermove", follow, until);
    addEventListener("pointerup", end, until);
  });

// `options` has what to answer for each button's words.
export const chosen = (hint, options) =>
  question(hint, (answer) =>
    $("options").replaceChildren(...Object.entries(options).map(([text, value]) => element("button", { type: "button", onclick: () => answer(value) }, text))),
  );

// A picture that is skipped answers null.
export const typed = (hint, box, mood, canSkip) =>
  question(
    hint,
    (answer, until) => {
      dragged = box;
      draw();
      $("answer").hidden = $("teach").hidden = $("loupe").hidden = false;
      $("skip").hidden = !canSkip;
      $("skip").addEventListener("click", () => answer(null), until);
      drawLoupe();
      $("answer").value = "";
      $("answer").focus();
      $("prompt").addEventListener("submit", () => answer($("answer").value), until);
    },
    mood,
  );

export function shown(name, shot) {
  const value = seen(shot)?.values[name] ?? null;
  if (value === null) return "unknown";
  return get(["bars", name]) ? `${Math.round(100 * value)}%` : String(value);
}

function mark([left, top, right, bottom], kind, label) {
  const place = `${top < 0.05 ? "high" : ""} ${left > 0.6 ? "right" : ""}`;
  const made = element("div", { className: `mark ${kind} ${place}` }, label ? element("span", {}, label) : "");
  const percent = (fraction) => `${100 * fraction}%`;
  Object.assign(made.style, { left: percent(left), top: percent(top), width: percent(right - left), height: percent(bottom - top) });
  return made;
}

function draw() {
  const { view, numbers = {}, endings = {}, events = {} } = state.draft;
  const boxes = [...Object.entries(seen()?.boxes ?? {}), ...Object.entries(numbers).map(([name, { box }]) => [name, box])];
  const screens = Object.entries({ ...events, ...endings }).flatMap(([name, { when = [] }]) =>
    when.filter((each) => each.box && (each.moving || seen()?.showing.includes(name))).map(({ box }) => mark(box, "screen", name)),
  );
  $("marks").replaceChildren(
    view ? mark(view, "view", "view") : "",
    ...screens,
    ...boxes.map(([name, box]) => mark(box, shown(name) === "unknown" ? "unknown" : "", `${name} ${shown(name)}`)),
    dragged ? mark(dragged, "drag") : "",
  );
}

function copyInto(canvas, [left, top, right, bottom]) {
  const { naturalWidth: width, naturalHeight: height } = $("shot");
  if (!width || state.shot === null) return;
  const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  pen.drawImage($("shot"), left * width, top * height, (right - left) * width, (bottom - top) * height, 0, 0, canvas.width, canvas.height);
}

function drawLoupe() {
  if (!dragged || $("loupe").hidden) return;
  $("loupe").width = Math.ceil((dragged[2] - dragged[0]) * $("shot").naturalWidth);
  $("loupe").height = Math.ceil((dragged[3] - dragged[1]) * $("shot").naturalHeight);
  copyInto($("loupe"), dragged);
}

function drawPreview() {
  $("preview").width = $("preview").height = get(["train", "env", "size"]) ?? 64;
  $("preview").style.filter = get(["train", "env", "colour"]) ? "" : "grayscale(1)";
  copyInto($("preview"), state.draft.view ?? [0, 0, 1, 1]);
}

function fit() {
  $("frame").style.setProperty("--aspect", $("shot").naturalWidth / $("shot").naturalHeight);
  $("frame").style.setProperty("--zoom", $("zoom").value);
  $("shot").classList.toggle("enlarged", $("shot").clientWidth > 2 * $("shot").naturalWidth);
  drawPreview();
  drawLoupe();
}

$("shot").onload = $("zoom").onchange = fit;
$("cancel").onclick = () => cancel();
$("prompt").onsubmit = (event) => event.preventDefault();
addEventListener("keydown", (event) => event.key === "Escape" && cancel());
on("review", draw);
on("review", drawPreview);
say();
