// Columns of blocks joined by ribbons, below a title and a small map per column. The server lays
// the blocks out in fractions of the height, and sequence.css places the columns.
import { createElement } from "./element.js";

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const MAP_PIXELS = 480;
// The value that encodes a map coordinate of 1.
const POINT_SCALE = 10000;
const DIMMED_OPACITY = 0.12;

await new Promise((onload) => {
  const href = new URL("sequence.css", import.meta.url).href;
  document.head.append(createElement("link", { rel: "stylesheet", href, onload }));
});

const decodeInt16 = (text) =>
  new Int16Array(Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)).buffer);

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS(SVG_NAMESPACE, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function setVariables(element, variables) {
  for (const [name, value] of Object.entries(variables))
    element.style.setProperty(`--${name}`, value);
  return element;
}

const createPart = (className, variables, ...children) =>
  setVariables(createElement("div", { className }, ...children), variables);

function createRibbon({ source_span: [a, b], target_span: [c, d], colour, tooltip }, step) {
  const [left, middle, right] = [step, step + 0.5, step + 1];
  const upper = `M${left},${a}C${middle},${a} ${middle},${c} ${right},${c}`;
  const lower = `V${d}C${middle},${d} ${middle},${b} ${left},${b}Z`;
  const title = createSvgElement("title", {}, tooltip);
  return createSvgElement("path", { d: upper + lower, fill: colour }, title);
}

function createBlock({ step, span: [top, bottom], colour, name, value, ...block }, lastStep) {
  const element = createPart("gn-block", { step, top, bottom, colour });
  element.title = block.tooltip;
  if (!block.is_labelled) return element;
  const side = step === 0 ? "first" : step === lastStep ? "last" : "inner";
  const texts = [createElement("span", {}, name), createElement("small", {}, value)];
  element.append(createPart(`gn-label gn-${side}`, {}, ...texts));
  return element;
}

function getMaxLabelLength(blocks, step) {
  const column = blocks.filter((block) => block.step === step);
  return Math.max(0, ...column.map(({ name, value }) => name.length + value.length));
}

export class View {
  constructor(root, emit) {
    Object.assign(this, { root, emit });
  }

  update({ diagram: json, isSelectable }) {
    if (json === this.json) return;
    const diagram = JSON.parse(json);
    const { titles, blocks, ribbons, maps } = diagram;
    Object.assign(this, { json, diagram });
    this.points = maps && decodeInt16(maps.points);
    this.nodeBlocks = maps?.blocks.map(decodeInt16);
    this.canvases = titles.map(() => maps && this.createCanvas(maps.aspect));
    this.blockElements = blocks.map((block) => createBlock(block, titles.length - 1));
    this.ribbonElements = ribbons.map((ribbon) => createRibbon(ribbon, blocks[ribbon.source].step));
    const gapCount = Math.max(titles.length - 1, 1);
    const attributes = { viewBox: `0 0 ${gapCount} 1`, preserveAspectRatio: "none" };
    const svg = createSvgElement("svg", attributes, ...this.ribbonElements);
    const plot = createPart("gn-plot", {}, svg, ...this.blockElements);
    plot.onpointerover = ({ target }) => this.highlightElement(target);
    plot.onpointerleave = () => this.highlightElement(null);
    const headers = titles.map((_, step) => this.createHeader(step, isSelectable));
    const gaps = diagram.gap_labels.map((text) => createElement("small", {}, text));
    const variables = {
      gaps: gapCount,
      rows: diagram.row_count,
      "max-margin-fraction": diagram.max_margin,
      "first-length": getMaxLabelLength(blocks, 0),
      "last-length": getMaxLabelLength(blocks, titles.length - 1),
    };
    const footer = createPart("gn-gaps", {}, ...gaps);
    const rows = [createPart("gn-headers", {}, ...headers), plot, footer];
    const caption = createElement("output", {}, diagram.caption);
    this.root.replaceChildren(createPart("gn-diagram", variables, ...rows), caption);
    this.drawMaps(() => true);
  }

  createCanvas(aspect) {
    const size = { width: MAP_PIXELS, height: Math.round(MAP_PIXELS / aspect) };
    return createElement("canvas", { ...size, role: "img", ariaLabel: "Map of the communities" });
  }

  createHeader(step, isSelectable) {
    const { titles, subtitles, current } = this.diagram;
    const subtitle = createElement("small", {}, subtitles[step] ?? "");
    const texts = [createElement("b", {}, titles[step]), subtitle];
    const properties = { title: titles[step], ariaCurrent: String(step === current) };
    const header = createElement(isSelectable ? "button" : "div", properties, ...texts);
    if (this.canvases[step]) header.append(this.canvases[step]);
    if (isSelectable) header.onclick = () => this.emit(step);
    return header;
  }

  // Highlight the track of a block or a ribbon, and its nodes on every map.
  highlightElement(element) {
    const { blocks, ribbons } = this.diagram;
    const ribbon = ribbons[this.ribbonElements.indexOf(element)];
    const blockIndex = this.blockElements.indexOf(element?.closest(".gn-block"));
    const indices = ribbon ? [ribbon.source, ribbon.target] : blockIndex < 0 ? [] : [blockIndex];
    const tracks = indices.map((index) => blocks[index].track).filter((track) => track >= 0);
    const isActive = (index) => !tracks.length || tracks.includes(blocks[index].track);
    const linked = new Set();
    ribbons.forEach(({ source, target }, index) => {
      const isShown = isActive(source) || isActive(target);
      if (isShown) linked.add(source).add(target);
      this.ribbonElements[index].classList.toggle("gn-dimmed", !isShown);
    });
    this.blockElements.forEach((block, index) =>
      block.classList.toggle("gn-dimmed", !isActive(index) && !linked.has(index)),
    );
    this.drawMaps((node) =>
      indices.every((index) => this.nodeBlocks[blocks[index].step][node] === index),
    );
  }

  drawMaps(isHighlighted) {
    const { points, diagram } = this;
    this.nodeBlocks?.forEach((nodeBlocks, step) => {
      const { width, height } = this.canvases[step];
      const context = this.canvases[step].getContext("2d");
      const radius = Math.min(Math.sqrt((0.1 * width * height) / nodeBlocks.length), 11);
      const toPixels = (value, length) => radius + (value / POINT_SCALE) * (length - 2 * radius);
      context.clearRect(0, 0, width, height);
      nodeBlocks.forEach((index, node) => {
        if (index < 0) return;
        context.globalAlpha = isHighlighted(node) ? 1 : DIMMED_OPACITY;
        context.fillStyle = diagram.blocks[index].colour;
        const [x, y] = [toPixels(points[2 * node], width), toPixels(points[2 * node + 1], height)];
        context.beginPath();
        context.arc(x, y, radius, 0, 2 * Math.PI);
        context.fill();
      });
    });
  }
}
