// Whether the run learns, and what its recent steps were made of.

import { element } from "/shared/page.js";
import { clock, percent, short } from "./words.js";

const MOST_ROWS = 18;
const byId = (id) => document.getElementById(id);

// Each row is a name, a size, and the words for that size.
function card(heading, rows) {
  const largest = Math.max(...rows.map(([, size]) => Math.abs(size))) || 1;
  const bar = ([name, size, text]) => {
    const fill = element("i", { className: size < 0 ? "bad" : "" });
    fill.style.setProperty("--share", `${(100 * Math.abs(size)) / largest}%`);
    return element("div", {}, element("span", { title: name }, name), fill, element("output", {}, text));
  };
  const bars = element("div", { className: "bars" }, ...rows.slice(0, MOST_ROWS).map(bar));
  return rows.length ? element("div", { className: "card" }, element("h2", {}, heading), bars) : "";
}

const shares = (table) => Object.entries(table).map(([name, share]) => [name, share, percent(share)]);

export function showLately({ status, verdict, warnings }) {
  const { terms, choices } = status.lately;
  Object.assign(byId("verdict").querySelector("p"), {
    textContent: verdict?.sentence ?? "A verdict needs the run's folder, and not its Redis URL.",
    className: { learning: "good", worse: "bad" }[verdict?.answer] ?? "muted",
  });
  byId("verdict").querySelector("ul").replaceChildren(...warnings.map((text) => element("li", {}, text)));
  byId("lately").replaceChildren(
    card("Reward in 1,000 steps", Object.entries(terms).map(([name, { reward }]) => [name, reward, short(1000 * reward)])),
    ...Object.entries(choices).slice(0, MOST_ROWS).map(([group, table]) => card(`Choices: ${group}`, shares(table))),
    card("How games end", shares(status.ends)),
    card("Hosts' time", Object.entries(status.host_s).map(([name, seconds]) => [name, seconds, clock(seconds)])),
  );
}
