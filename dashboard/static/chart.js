// A plotly.js figure that updates in place. A trace with `frames` (a frame index per point) is
// drawn up to the current frame, over a translucent copy of the complete trace.
// `page.js` loads the global `Plotly` before it creates the view.

function applyTheme(layout, theme) {
  const gridColour = "rgba(128, 128, 128, 0.2)";
  const axis = { gridcolor: gridColour, linecolor: gridColour, zeroline: false, automargin: true };
  const defaults = {
    font: { color: theme.color, family: theme.fontFamily, size: 13 },
    paper_bgcolor: theme.getPropertyValue("--st-background-color"),
    plot_bgcolor: "rgba(0, 0, 0, 0)",
    margin: { l: 10, r: 10, t: 30, b: 10 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", font: { size: 12 } },
    modebar: { bgcolor: "rgba(0, 0, 0, 0)", color: "gray", activecolor: theme.color },
    hovermode: "closest",
    xaxis: { ...axis, title: { standoff: 6 } },
    yaxis: { ...axis, title: { standoff: 6 } },
  };
  // plotly.js writes the axis ranges that it computes into its `layout` argument.
  return { ...structuredClone(layout), template: { layout: defaults } };
}

function sliceTrace({ frames, ...trace }, frame) {
  if (!frames) return [trace];
  const count = frames.filter((firstFrame) => firstFrame <= frame).length;
  return [
    { ...trace, mode: "lines", opacity: 0.25, showlegend: false },
    { ...trace, x: trace.x.slice(0, count), y: trace.y.slice(0, count), hoverinfo: "skip" },
  ];
}

const getCustomData = ({ points = [] }) =>
  points.map((point) => point.customdata).filter((value) => value != null);

export class View {
  constructor(root, emit) {
    Object.assign(this, { root, emit });
    this.observer = new ResizeObserver(() => root.offsetWidth && this.state && Plotly.Plots.resize(root));
    this.observer.observe(root);
  }

  update({ figure, name }) {
    Object.assign(this, { figureJson: figure, figure: JSON.parse(figure), name });
  }

  showFrame(frame) {
    const { root, figure } = this;
    const theme = getComputedStyle(root);
    const state = [frame, theme.color, this.figureJson];
    if (this.state?.every((value, index) => value === state[index])) return;
    const isFirstDraw = !this.state;
    this.state = state;
    const traces = figure.data.flatMap((trace) => sliceTrace(trace, frame));
    Plotly.react(root, traces, applyTheme(figure.layout, theme), {
      displaylogo: false,
      modeBarButtons: [["toImage", "autoScale2d"]],
      toImageButtonOptions: { filename: this.name, scale: 3 },
    });
    if (!isFirstDraw) return;
    root.on("plotly_click", (event) => {
      const values = getCustomData(event);
      if (values.length) this.emit(values.slice(0, 1));
    });
  }

  destroy() {
    this.observer.disconnect();
    Plotly.purge(this.root);
  }
}
