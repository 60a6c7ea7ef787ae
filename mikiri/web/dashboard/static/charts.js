// The three charts.

import { clock, fine, percent, short, whole } from "./words.js";

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const TICKS_S = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400];

Chart.defaults.color = colour("muted");
Chart.defaults.borderColor = colour("line");
Chart.defaults.font.family = "system-ui, sans-serif";

function markBreaks({ ctx, data, scales, chartArea: { top, height } }) {
  ctx.fillStyle = colour("muted");
  for (const { x, y } of data.datasets[0].data) {
    if (y === null) ctx.fillRect(scales.x.getPixelForValue(x), top, 1, height);
  }
}

// `lines` maps each curve's key to its label and looks.
function chart(id, tint, style, lines, y = {}) {
  const card = document.getElementById(id);
  const drawn = new Chart(card.querySelector("canvas"), {
    type: "line",
    plugins: [{ id: "breaks", afterDatasetsDraw: markBreaks }],
    data: {
      datasets: Object.values(lines).map((looks) => ({
        borderColor: colour(tint), backgroundColor: `${colour(tint)}30`, borderWidth: 2, ...looks,
      })),
    },
    options: {
      animation: false,
      parsing: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      elements: { point: { radius: 0 } },
      scales: {
        x: { type: "linear", min: 0, grid: { display: false }, ticks: { maxRotation: 0, includeBounds: false } },
        y: { ...y, ticks: { maxTicksLimit: 6, callback: style } },
      },
      plugins: {
        legend: { display: false },
        tooltip: { displayColors: false, callbacks: { label: (at) => `${at.dataset.label}: ${style(at.parsed.y)}` } },
      },
    },
  });

  let shown;
  return (curves, axis, caption, games) => {
    card.querySelector("p").textContent = caption;
    if (!curves || shown === `${axis} ${games}`) return;
    shown = `${axis} ${games}`;
    const xs = curves[axis];
    Object.keys(lines).forEach((key, n) => {
      // A point with no value breaks the line, where scores came to mean something else.
      const gap = (x, i) => (i && curves.era?.[i] !== curves.era?.[i - 1] ? [{ x, y: null }] : []);
      drawn.data.datasets[n].data = xs.flatMap((x, i) => [...gap(x, i), { x, y: curves[key][i] }]);
    });
    const isTime = axis === "wall_s";
    const { scales, plugins, elements } = drawn.config.options;
    elements.point.radius = xs.length === 1 ? 3 : 0;
    scales.x.max = xs.at(-1);
    scales.x.ticks.callback = isTime ? clock : short;
    scales.x.ticks.stepSize = isTime ? TICKS_S.find((step) => 6 * step >= xs.at(-1)) : undefined;
    plugins.tooltip.callbacks.title = ([at]) => (isTime ? clock(at.parsed.x) : `${whole(at.parsed.x)} steps`);
    drawn.update();
  };
}

export const drawScore = chart("score", "accent", fine, {
  score: { label: "mean" },
  high: { label: "90th percentile", borderWidth: 0, fill: "+1" },
  low: { label: "10th percentile", borderWidth: 0 },
});
export const drawWins = chart("wins", "good", percent, { win_rate: { label: "won", fill: "origin" } }, { min: 0, max: 1 });
export const drawRate = chart("rate", "cool", short, { steps_per_s: { label: "steps a second", fill: "origin" } }, { min: 0 });
