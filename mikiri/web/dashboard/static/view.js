// Plays the agent's chunks at the game's own pace, with its readings and action values.

import { ask, element } from "/shared/page.js";
import { NONE, percent } from "./words.js";

// Painting takes CPU from a run on the same machine, so steps between pictures are skipped.
const PICTURE_MS = 250;
const LEAST_CHUNK_MS = 2000;

const byId = (id) => document.getElementById(id);
export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const isPaused = () => document.hidden || byId("pause").ariaPressed === "true";

byId("pause").onclick = ({ target }) => (target.ariaPressed = String(target.ariaPressed !== "true"));

function showBars(box, rows) {
  while (box.children.length > rows.length) box.lastChild.remove();
  while (box.children.length < rows.length) box.append(element("div", {}, ...["span", "i", "output"].map((tag) => element(tag))));
  rows.forEach(({ name, share, text, taken }, n) => {
    const [label, bar, figure] = box.children[n].children;
    box.children[n].className = taken ? "taken" : "";
    if (label.textContent !== name) label.textContent = label.title = name;
    if (figure.textContent !== text) figure.textContent = text;
    bar.style.setProperty("--share", `${100 * share}%`);
  });
}

function showStep(chunk, strip, step) {
  if (strip) {
    const canvas = byId("frame");
    canvas.getContext("2d").drawImage(strip, 0, -step * canvas.height);
  }
  const values = chunk.values?.[step] ?? [];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  showBars(byId("actions"), chunk.actions.map((name, n) => ({
    name,
    taken: chunk.taken[step].includes(n),
    // Action values lie close together, so their bars span only the worst to the best.
    share: (chunk.draws ? values[n] : 0.05 + (0.95 * (values[n] - low)) / (high - low || 1)) || 0,
    text: chunk.draws ? percent(values[n]) : (values[n]?.toFixed(3) ?? NONE),
  })));
  showBars(byId("readings"), chunk.readings.map(([name, levels]) => ({
    name, share: Math.min(1, levels[step] ?? 0), text: levels[step]?.toFixed(2) ?? "unknown",
  })));
}

async function play(chunk) {
  const steps = chunk.taken.length;
  const strip = chunk.frames && element("img", { src: chunk.frames });
  byId("frame").hidden = !strip;
  if (strip) {
    await strip.decode();
    Object.assign(byId("frame"), { width: strip.width, height: strip.height / steps });
  }
  byId("source").textContent = chunk.player ? `The newest play of ${chunk.player}` : "The last game, judged by the final weights";
  byId("meaning").textContent = `${chunk.draws ? "Action probabilities" : "Action values"}; the one taken is lit`;
  const stepMs = 1000 * (chunk.tick_s ?? 1 / 15);
  const stride = Math.max(1, Math.round(PICTURE_MS / stepMs));
  for (let step = 0; step < steps; step += stride) {
    showStep(chunk, strip, step);
    do await sleep(stride * stepMs);
    while (isPaused());
  }
}

export async function watch() {
  for (let after = ""; ; ) {
    const rest = sleep(LEAST_CHUNK_MS);
    try {
      const query = new URLSearchParams({ after, player: byId("player").value });
      const chunk = isPaused() ? null : await ask(`/api/view?${query}`);
      if (chunk) {
        after = chunk.name;
        await play(chunk);
      }
    } catch (error) {
      byId("source").textContent = error.message;
    }
    await rest;
  }
}
