"use strict";
// The user's text enters the page only through textContent, or escaped for plotly's axis titles.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("content").textContent);
const { tree, decision } = data;
const state = { view: data.current, cluster: null, ringed: [], showPicked: false };

const NOISE = -1, MIXED = -2, FADED = "#e8e8e8";
const MOST_NUMBERED = 60, MOST_MARKED = 500, MOST_SVG = 2000;
const MARGIN = { l: 60, r: 14, t: 8, b: 42 };
const range = (n) => Array.from({ length: n }, (_, i) => i);
const drawn = range(data.drawn);
const pick = (values, points) => points.map((point) => values[point]);
const number = (n) => n.toLocaleString("en-US");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (n) => (n && n < data.n / 2000 ? "<0.1%" : `${((100 * n) / data.n).toFixed(1)}%`);
const view = () => data.views[state.view];
const rowOf = (point) => `${data.noun} ${data.rows[point]}`;
const lines = (...texts) => texts.filter(Boolean).join("\n");
const clusterName = (label) => (label === NOISE ? "noise" : `cluster ${label}`);
// Remote desktops often lack WebGL.
const useWebGL = data.drawn > MOST_SVG && !!document.createElement("canvas").getContext("webgl");

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function colorOf(label) {
  if (label === MIXED) return "#333";
  return data.colors.at(label === NOISE ? -1 : label % (data.colors.length - 1));
}

function shadeOf(label) {
  return state.cluster === null || label === state.cluster ? colorOf(label) : FADED;
}

function axis(title, more = {}) {
  const text = title.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return { title: { text }, zeroline: false, showgrid: false, showline: true, ticks: "outside", ...more };
}

function draw(id, traces, layout) {
  const common = { margin: MARGIN, showlegend: false, hovermode: "closest", uirevision: 1 };
  // Listing the buttons leaves out any that would send the chart elsewhere.
  const tools = { modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]], displaylogo: false };
  const config = { responsive: true, ...(id === "plane" ? tools : { displayModeBar: false }) };
  return Plotly.react(id, traces, { ...common, ...layout }, config);
}

function dots(points, x, y, marker) {
  const type = useWebGL ? "scattergl" : "scatter";
  const places = { x: pick(x, points), y: pick(y, points), customdata: points };
  return { type, mode: "markers", hoverinfo: "none", marker, ...places };
}

// One trace for each colour draws far faster than a colour for each point.
function coloredDots(points, x, y, size) {
  const groups = new Map([[FADED, []], [colorOf(NOISE), []]]);
  for (const point of points) {
    const color = shadeOf(view().labels[point]);
    if (!groups.has(color)) groups.set(color, []);
    groups.get(color).push(point);
  }
  return [...groups].map(([color, own]) => dots(own, x, y, { color, size }));
}

// The plane

// A central member: the median itself may lie off a curved cluster.
function middle(cluster) {
  const { labels } = view();
  const members = drawn.filter((point) => labels[point] === cluster);
  const [x, y] = [data.x, data.y].map((all) => Float64Array.from(pick(all, members)).sort()[members.length >> 1]);
  const off = (point) => Math.abs(data.x[point] - x) + Math.abs(data.y[point] - y);
  return members.reduce((best, point) => (off(point) < off(best) ? point : best), members[0]);
}

function drawPlane() {
  const size = Math.min(8, Math.max(3, 260 / Math.sqrt(data.drawn)));
  const traces = coloredDots(drawn, data.x, data.y, size);
  const ring = { symbol: "circle-open", size: 13, color: "#000", line: { width: 2 } };
  traces.push(dots(state.showPicked ? state.ringed : [], data.x, data.y, ring));
  const chosen = view().table.filter((row) => [null, row.cluster].includes(state.cluster));
  const annotations = chosen
    .sort((a, b) => b.size - a.size)
    .slice(0, MOST_NUMBERED)
    .map(({ cluster, typical }) => [cluster, middle(cluster) ?? typical[0]])
    .map(([cluster, point]) => ({
      x: data.x[point],
      y: data.y[point],
      text: String(cluster),
      showarrow: false,
      yshift: state.showPicked ? 15 : 0,
      font: { size: 11, color: "#000", weight: 700, shadow: "0 0 2px #fff, 0 0 2px #fff, 0 0 2px #fff" },
    }));
  const [xaxis, yaxis] = data.axes.map((title) => axis(title, { visible: title !== "" }));
  const margin = xaxis.visible ? MARGIN : { l: 0, r: 0, t: 0, b: 0 };
  return draw("plane", traces, { xaxis, yaxis, annotations, margin });
}

// The table

function drawTable() {
  const { table, count } = view();
  const rows = table.map(({ cluster, size, typical }) => {
    const row = element("tr");
    row.append(...[cluster, number(size), percent(size), ""].map((text) => element("td", text)));
    const swatch = element("span", "", "swatch");
    swatch.style.background = colorOf(cluster);
    row.firstChild.prepend(swatch);
    for (const point of typical) {
      const member = element("span", data.names?.[point] || rowOf(point), "member");
      member.title = lines(data.names?.[point], rowOf(point));
      row.lastChild.append(member);
    }
    Object.assign(row, { tabIndex: 0, cluster, onclick: () => select(cluster) });
    row.onkeydown = (event) => event.key === "Enter" && select(cluster);
    return row;
  });
  byId("clusters").replaceChildren(...rows);
  const partial = table.length < count ? `The ${table.length} largest of ${number(count)} clusters. ` : "";
  byId("table-note").textContent = `${partial}Click a cluster to pick it out, and again to see all.`;
}

// The tree

function drawTree() {
  const traces = new Map();
  tree.lines.forEach((line, i) => {
    const owner = tree.owners[state.view][i];
    if (!traces.has(owner)) {
      const style = { color: shadeOf(owner), width: 1.6 };
      const hoverinfo = owner < 0 ? "skip" : "none";
      traces.set(owner, { mode: "lines", line: style, hoverinfo, meta: { cluster: owner }, x: [], y: [] });
    }
    traces.get(owner).x.push(...line.map(([x]) => x), null);
    traces.get(owner).y.push(...line.map(([, y]) => y), null);
  });
  // A line answers the pointer only at its vertices, so it gets many.
  const x = range(61).map((i) => (i * (tree.leaves + 1)) / 60 - 1);
  const cuts = tree.heights.flatMap((height, i) => {
    const line = { dash: "dash", width: i === state.view ? 2 : 1, color: i === state.view ? "#24466b" : "#999" };
    return height === null ? [] : { mode: "lines", line, hoverinfo: "none", meta: { view: i }, x, y: x.map(() => height) };
  });
  return draw("tree", [...traces.values(), ...cuts], {
    xaxis: { visible: false, fixedrange: true },
    yaxis: axis("separation (unsupported below 1)", { fixedrange: true, rangemode: "tozero" }),
    margin: { ...MARGIN, b: 12 },
  });
}

// The decision graph. Its axes are fixed, so that lines and rings can move over it without a redraw.

function scale(values, logarithmic) {
  const [to, from] = logarithmic ? [Math.log10, (v) => 10 ** v] : [(v) => v, (v) => v];
  // In many dimensions all values lie far from 0, but for those of copies.
  const high = values.reduce((a, b) => Math.max(a, b));
  const low = to(values.reduce((a, b) => (b > 0 ? Math.min(a, b) : a), high));
  const span = to(high) - low || 1;
  const ends = [low - 0.04 * span, low + 1.06 * span];
  return {
    layout: { type: logarithmic ? "log" : "linear", range: ends, fixedrange: true },
    share: (value) => Math.min(1, Math.max(0, (to(value) - ends[0]) / (ends[1] - ends[0]))),
    value: (share) => Math.max(0, from(ends[0] + share * (ends[1] - ends[0]))),
  };
}

const scales = decision && {
  density: scale(decision.density, decision.logarithmic),
  delta: scale(decision.delta, false),
};
const threshold = (name) => Math.max(0, Number(byId(name).value));

function drawDecision() {
  const step = Math.ceil(data.drawn / MOST_SVG);
  const sample = drawn.filter((point) => point % step === 0);
  const points = [...new Set([...sample, ...decision.prominent])];
  const traces = coloredDots(points, decision.density, decision.delta, 5);
  return draw("decision", traces, {
    xaxis: axis("density ρ (relative)", scales.density.layout),
    yaxis: axis("distance to a denser point δ", scales.delta.layout),
  });
}

function applyThresholds() {
  const [density, delta] = [threshold("density"), threshold("delta")];
  const { l, r, t, b } = MARGIN;
  const along = (start, end, share) => `calc(${start}px + (100% - ${start + end}px) * ${share})`;
  const left = (value) => along(l, r, scales.density.share(value));
  const top = (value) => along(t, b, 1 - scales.delta.share(value));
  Object.assign(byId("density-line").style, { left: left(density), top: `${t}px`, bottom: `${b}px` });
  Object.assign(byId("delta-line").style, { top: top(delta), left: `${l}px`, right: `${r}px` });

  // A copy of a denser point has no distance to it, and cannot be a centre.
  const passes = (rho, far) => rho >= density && far >= delta && far > 0;
  const picked = range(data.rows.length)
    .filter((point) => passes(decision.density[point], decision.delta[point]))
    .sort((one, other) => decision.delta[other] - decision.delta[one]);
  state.ringed = picked.slice(0, MOST_MARKED);
  const rings = state.ringed.map((point) => {
    const ring = element("span", "", "ring");
    Object.assign(ring.style, { left: left(decision.density[point]), top: top(decision.delta[point]) });
    return ring;
  });
  byId("rings").replaceChildren(...rings);

  const count = picked.length;
  const exact = !decision.bounds.some((bound) => passes(...bound));
  const marked = count > MOST_MARKED ? `, of which ${MOST_MARKED} are ringed` : "";
  byId("picked").textContent = `${exact ? "" : "at least "}${counted(count, "centre")}${marked}`;
  const [lead, call, options] = decision.takesThresholds
    ? ["These centres:", `min_density=${density}, min_delta=${delta}`, `--min-density ${density} --min-delta ${delta}`]
    : ["As many clusters:", `n_clusters=${count}`, `--n-clusters ${count}`];
  byId("picked-lead").textContent = lead;
  byId("picked-call").textContent = `model.recut(${call})`;
  byId("picked-options").textContent = options;
  byId("picked-how").style.visibility = count && (exact || decision.takesThresholds) ? "" : "hidden";
}

function setUpThreshold(name, start) {
  const line = byId(`${name}-line`), input = byId(name);
  const finish = () => {
    state.showPicked = true;
    applyThresholds();
    drawPlane();
  };
  input.value = start;
  input.onchange = line.onlostpointercapture = finish;
  line.onpointerdown = (event) => {
    event.preventDefault();
    line.setPointerCapture(event.pointerId);
  };
  line.onpointermove = (event) => {
    if (!line.hasPointerCapture(event.pointerId)) return;
    const box = byId("decision").getBoundingClientRect();
    const share = name === "density"
      ? (event.clientX - box.left - MARGIN.l) / (box.width - MARGIN.l - MARGIN.r)
      : (box.bottom - MARGIN.b - event.clientY) / (box.height - MARGIN.t - MARGIN.b);
    input.value = Number(scales[name].value(Math.min(1, Math.max(0, share))).toPrecision(4));
    applyThresholds();
  };
}

// What the parts share

function drawPlots() {
  for (const row of byId("clusters").children) row.ariaSelected = row.cluster === state.cluster;
  return Promise.all([drawPlane(), tree && drawTree(), decision && drawDecision()]);
}

function select(cluster) {
  state.cluster = cluster === state.cluster ? null : cluster;
  drawPlots();
  const row = byId("clusters").querySelector('[aria-selected="true"]');
  const box = document.querySelector(".scroll");
  if (row && Math.abs(row.offsetTop - box.scrollTop - box.clientHeight / 2) > box.clientHeight / 2) {
    box.scrollTop = row.offsetTop - box.clientHeight / 2;
  }
}

function show(index) {
  Object.assign(state, { view: index, cluster: null });
  const { count, noise, call, options } = view();
  [...byId("views").children].forEach((button, i) => (button.ariaPressed = i === index));
  byId("summary").textContent =
    `${data.method}: ${counted(count, "cluster")} in ${counted(data.n, "point")}, ${percent(noise)} noise`;
  byId("call").textContent = call;
  byId("options").textContent = options;
  byId("options").parentNode.hidden = !options;
  drawTable();
  return drawPlots();
}

const viewName = ({ name, count }) => `${name}: ${counted(count, "cluster")}`;

// What lies under the pointer: its description, and what a click on it does.
function target({ customdata: point, data: { meta } }) {
  if (meta?.view !== undefined) return [viewName(data.views[meta.view]), () => show(meta.view)];
  if (meta) return [clusterName(meta.cluster), () => select(meta.cluster)];
  const label = view().labels[point];
  return [lines(data.names?.[point], `${rowOf(point)}, ${clusterName(label)}`), () => select(label)];
}

function listen(plot) {
  const tip = byId("tip");
  plot.on("plotly_hover", ({ points: [point], event }) => {
    Object.assign(tip, { textContent: target(point)[0], hidden: false });
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 12, innerHeight - tip.offsetHeight - 4)}px`;
  });
  plot.on("plotly_unhover", () => (tip.hidden = true));
  plot.on("plotly_click", ({ points: [point] }) => {
    tip.hidden = true;
    target(point)[1]();
  });
}

async function start() {
  document.title = byId("title").textContent = data.title;
  byId("notes").textContent = data.notes.join(" ");
  data.views.forEach((each, i) => {
    const button = element("button", viewName(each));
    button.onclick = () => show(i);
    byId("views").append(button);
  });
  byId("views").hidden = data.views.length < 2;
  if (tree) {
    byId("tree-section").hidden = false;
    const part = tree.leaves < tree.basins ? `${tree.leaves} of ` : "";
    byId("tree-note").textContent = `How ${part}${number(tree.basins)} basins of density join. ` +
      "A long bare stem is a well separated group. Each dashed line is a layer: click it to see it.";
  }
  if (decision) {
    byId("decision-section").hidden = false;
    byId("decision-note").textContent =
      "Centres stand apart at the upper right. Drag the red lines to ring them, here and in the plane." +
      (data.drawn > MOST_SVG ? " The crowd at the bottom is sampled." : "") +
      (decision.takesThresholds ? "" : " AutoPeaks cuts its tree, so its own centres may differ.");
    setUpThreshold("density", decision.start[0]);
    setUpThreshold("delta", decision.start[1]);
    applyThresholds();
  }
  await show(state.view);
  document.querySelectorAll(".js-plotly-plot").forEach(listen);
  document.body.dataset.ready = "true";
}

start();
