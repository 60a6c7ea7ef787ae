// Asks for the run's state every two seconds, while the page can be seen, and shows it.

import { ask, element } from "/shared/page.js";
import { drawRate, drawScore, drawWins } from "./charts.js";
import { showLately } from "./lately.js";
import { sleep, watch } from "./view.js";
import { NONE, clock, fine, percent, short, whole } from "./words.js";

const EVERY_MS = 2000;
const RECENT_GAMES = 50;
const LIMITS = {
  learner: "Limited by the learner: more actors would idle. A GPU or a lower samples_per_step would help.",
  actors: "Limited by the actors: the learner has time to spare. More actors would help.",
  hosts: "Limited by the game's own clock. Another host would help.",
};

const byId = (id) => document.getElementById(id);
const muted = (text) => element("p", { className: "muted" }, text);
let run;

function showHeader({ name, status }) {
  document.title = `${(byId("name").textContent = name || status.game)} · mikiri`;
  const tone = { training: "good", failed: "bad" }[status.state] ?? "muted";
  Object.assign(byId("state"), { textContent: status.state, className: `badge ${tone}`, hidden: false });
  byId("about").textContent = [status.game, status.hardware].filter(Boolean).join(" · ");
}

function showFigures({ status, history }) {
  const wins = history?.wins ?? [];
  const won = wins.reduce((sum, name) => sum + (status.ends[name] ?? 0), 0);
  const faults = `${status.restarts} restarts, ${status.bad_chunks} bad chunks`;
  const games = status.games - (status.score_breaks.at(-1) ?? 0);
  const over = games ? `, last ${Math.min(RECENT_GAMES, games)}` : "";
  const figures = [
    [`Score${over}`, fine(status.score), `best ${fine(status.best_score)} in ${whole(games)} games`],
    wins.length && [`Wins${over}`, percent(won), Object.entries(status.ends).map(([end, share]) => `${percent(share)} ${end}`).join(", ")],
    ["Time", clock(status.wall_s), status.left_s == null ? faults : `${clock(status.left_s)} left; ${faults}`],
    ["Steps", short(status.env_steps), `${whole(status.steps_per_s || status.env_steps / (status.wall_s || 1))} a second${status.steps_per_s ? "" : " on average"}`],
    ["Updates", short(status.updates), `loss ${short(status.loss)}, ε ${short(status.epsilon)}`],
    ["Replay", short(status.replay_steps), `steps, in ${fine(status.replay_bytes / 1e6)} MB`],
  ];
  byId("figures").replaceChildren(...figures.filter(Boolean).map(([name, figure, note]) =>
    element("div", { className: "card" }, element("h2", {}, name), element("strong", {}, figure), muted(note))));
}

function showCharts({ status, history }) {
  const { curves, rate, window, games, wins = [] } = history ?? {};
  const axis = byId("axis").value;
  const lack = history ? "No game is over yet." : "Curves need the run's folder, and not its Redis URL.";
  const marks = status.score_breaks.some(Boolean) ? " At an upright line, a change of settings gave scores another meaning." : "";
  byId("wins").hidden = !wins.length;
  drawScore(curves, axis, games ? `The mean of the last ${whole(window)} games, and their middle 80%.${marks}` : lack, games);
  if (wins.length) drawWins(curves, axis, `How many of the last ${whole(window)} games ended in ${wins.join(" or ")}.`, games);
  const limit = status.limit === "actors" && status.hosts.length ? "hosts" : status.limit;
  drawRate(rate, axis, LIMITS[limit] ?? "What limits it is shown while the run trains.", games);
}

function showPlayers({ status, history }) {
  const players = new Map();
  for (const news of [...(history?.players ?? []), ...status.hosts, ...status.players]) {
    players.set(news.name, { ...players.get(news.name), ...news });
  }
  const names = [...players.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  const columns = Object.entries({
    Name: (p) => p.name,
    State: (p) => p.doing ?? p.state,
    Where: (p) => p.where,
    "Steps a second": (p) => p.state && whole(p.steps_per_s),
    "Weights behind": (p) => p.weight_lag,
    Games: (p) => p.finished && whole(p.finished),
    "Recent score": (p) => (p.score == null ? null : fine(p.score)),
    Clock: (p) => p.link && `${short(p.rate)} Hz, ${whole(p.missed)} of ${whole(p.ticks)} ticks missed, ${short(p.latency_ms)} ms to a key`,
    Link: (p) => p.link && `${p.link}, ${whole(p.spooled)} chunks on disk`,
  }).filter(([, cell]) => names.some((name) => cell(players.get(name)) != null));
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, String(cell ?? NONE))));
  byId("players").hidden = !names.length;
  byId("players").lastChild.replaceChildren(
    row("th", columns.map(([heading]) => heading)),
    ...names.map((name) => row("td", columns.map(([, cell]) => cell(players.get(name))))),
  );

  const choice = byId("player");
  const live = names.filter((name) => players.get(name).state || players.get(name).link);
  choice.hidden = live.length < 2;
  if (String(live) !== String([...choice.options].map((option) => option.value))) {
    choice.replaceChildren(...live.map((name) => new Option(name, name, false, name === choice.value)));
  }
}

function showClips(clips) {
  byId("clips").hidden = !Object.keys(clips).length;
  for (const figure of byId("clips").children) {
    const [clip, video] = [clips[figure.id], figure.querySelector("video")];
    figure.hidden = !clip;
    // A newer clip waits while someone watches this one, or has paused it part way.
    const isWatched = !video.ended && (!video.paused || video.currentTime > 0);
    if (!clip || isWatched || video.getAttribute("src") === clip.url) continue;
    const preload = clip.is_film ? "metadata" : "none";
    Object.assign(video, { preload, src: clip.url, poster: clip.poster ?? "", hidden: !clip.poster && !clip.is_film });
    const { score, length, cause } = clip.game ?? {};
    const about = `Score ${fine(score)} in ${whole(length)} steps, ${cause ?? "cut short"}`;
    figure.lastChild.textContent = clip.is_film ? "As its host filmed it, with each reward marked." : about;
  }
}

async function refresh() {
  let trouble;
  try {
    run = await ask("/api/run");
    for (const show of [showHeader, showLately, showFigures, showCharts, showPlayers]) show(run);
    trouble = run.status.error;
    showClips(await ask("/api/clips"));
  } catch (error) {
    trouble = `The page is not up to date: ${error.message}`;
  }
  Object.assign(byId("trouble"), { textContent: trouble ?? "", hidden: !trouble });
}

byId("axis").onchange = () => run && showCharts(run);
await refresh();
watch();
for (;;) {
  await sleep(EVERY_MS);
  if (!document.hidden) await refresh();
}
