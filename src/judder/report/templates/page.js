"use strict";

// As in page.css. The width fits inside the margins of both A4 and US Letter.
const PRINT_WIDTH_PX = 690;
const PRINT_HEIGHT_SHARE = 0.85;
const TOUCH = matchMedia("(pointer: coarse)").matches;
const PLOT_CONFIG = {
  displaylogo: false,
  displayModeBar: TOUCH ? false : "hover",
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetViews"]],
  responsive: true,
};

// Draw or update a figure. On a touch screen, dragging must scroll the page and not zoom the figure.
function drawFigure(element, figure) {
  return Plotly.react(element, figure.data, TOUCH ? { ...figure.layout, dragmode: false } : figure.layout, PLOT_CONFIG);
}

function drawEmbedded(script) {
  const element = script.parentElement;
  script.remove();
  return drawFigure(element, JSON.parse(script.textContent));
}

// One figure a task, so that the page can be read and scrolled while the rest are drawn.
(async function drawAll() {
  for (let script; (script = document.querySelector(".plot > script")); ) {
    await drawEmbedded(script);
    await new Promise((resolve) => setTimeout(resolve));
  }
  document.body.classList.add("drawn");
})();

function screenHeight(plot) {
  plot.dataset.height ??= plot.offsetHeight;
  return Number(plot.dataset.height);
}

// The browser lays out the paper only after this event, so each figure is told the size that it will have.
addEventListener("beforeprint", () => {
  document.querySelectorAll(".plot > script").forEach(drawEmbedded);
  document.querySelectorAll(".js-plotly-plot").forEach((plot) => {
    const width = plot.closest(".pair") ? (PRINT_WIDTH_PX - 20) / 2 : PRINT_WIDTH_PX;
    Plotly.relayout(plot, { width, height: PRINT_HEIGHT_SHARE * screenHeight(plot) });
  });
});

addEventListener("afterprint", () => {
  document.querySelectorAll(".js-plotly-plot").forEach((plot) => {
    Plotly.relayout(plot, { width: null, height: screenHeight(plot), autosize: true });
  });
});
