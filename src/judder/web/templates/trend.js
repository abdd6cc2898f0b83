// The trend's view. A zoom holds through updates, and a period moves on with the newest verdict.

let periodMs = 0;
const toMs = (time) => Date.parse(`${time.replace(" ", "T")}${time.includes(":") ? "" : "T00:00"}Z`);
const toTime = (ms) => new Date(ms).toISOString().slice(0, -1);

function periodRange(latest) {
  return [toMs(latest) - periodMs, toMs(latest) + periodMs / 40].map(toTime);
}

function setPeriod(ms) {
  periodMs = ms;
  const view = document.getElementById("view");
  view.querySelectorAll("[data-hours]").forEach((button) => {
    button.setAttribute("aria-pressed", button.dataset.hours * 3.6e6 === ms);
  });
}

async function drawTrend(script) {
  const [plot, figure] = [script.parentElement, JSON.parse(script.textContent)];
  const [old, { layout }] = [plot.layout, figure];
  script.remove();
  for (const axis of old?.meta.measure === layout.meta.measure ? ["xaxis", "yaxis"] : ["xaxis"]) {
    if (old?.[axis].autorange === false) Object.assign(layout[axis], { range: old[axis].range, autorange: false });
  }
  if (periodMs > 0) Object.assign(layout.xaxis, { range: periodRange(layout.meta.latest), autorange: false });
  await drawFigure(plot, figure, { doubleClick: "autosize" });
  if (old) return;
  document.getElementById("view").hidden = false;
  plot.on("plotly_relayout", (change) => {
    if ("xaxis.range[0]" in change || "yaxis.range[0]" in change) setPeriod(NaN);
    else if (change["xaxis.autorange"]) setPeriod(0);
  });
}

document.getElementById("view")?.addEventListener("click", ({ target }) => {
  const plot = document.querySelector("#history .js-plotly-plot");
  const { hours, scale = 1, shift = 0 } = target.dataset;
  if (!target.matches("button")) return;
  setPeriod(hours * 3.6e6);
  if (periodMs === 0) return Plotly.relayout(plot, { "xaxis.autorange": true, "yaxis.autorange": true });
  if (hours) return Plotly.relayout(plot, { "xaxis.range": periodRange(plot.layout.meta.latest), "yaxis.autorange": true });
  const [start, end] = plot.layout.xaxis.range.map(toMs);
  const [middle, half] = [(start + end) / 2 + shift * (end - start), Math.max((scale * (end - start)) / 2, 1000)];
  Plotly.relayout(plot, { "xaxis.range": [middle - half, middle + half].map(toTime) });
});
