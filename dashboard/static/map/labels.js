// Group and node labels. Their size on screen is constant, so zooming in shows more of them.
// Only group labels have a `colour`.
import { clamp } from "./camera.js";
import { sampleCurve } from "./curves.js";
import { computeDistance, intersects, LabelPlacer } from "./label_placer.js";

// Labels avoid up to this many predicted links.
const MAX_AVOIDED_CURVES = 30;
// Placement estimates what a label covers from about this many of the tiny nodes.
const MAX_SAMPLED_NODES = 2500;
const LINE_SPACING = 1.12;
// The canvas area that allows one more label, in squares of the font size.
const AREA_PER_NODE_LABEL = 60;
const AREA_PER_GROUP_LABEL = 85;
const CANDIDATES_PER_LABEL = 2;
// This many node labels, besides the priority ones, may use a leader line of this length.
const MAX_LEADER_LABELS = 8;
const MAX_LEADER_LENGTH = 48;
// Placement is debounced while the camera moves.
const PLACEMENT_DEBOUNCE_MS = 150;
const DIMMED_LABEL_OPACITY = 0.45;

export class LabelLayer {
  constructor(settings, redraw) {
    Object.assign(this, { settings, redraw, labels: [], visibleLabels: [] });
  }

  // `content` has the visible `nodes`, the predicted `curves`, the `groupLabels`, the nodes to label
  // by priority as `candidates`, of which the first `priorityCount` are labelled even where they cover
  // other nodes, and a `key` that changes with all these. `hoveredNode` is labelled on top.
  draw(context, camera, theme, content, hoveredNode) {
    const fontSize = clamp(Math.round(Math.sqrt(camera.width * camera.height) / 66), 12, 18);
    Object.assign(this, { context, camera, theme, fontSize });
    Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    const contentKey = [content.key, camera.width, camera.top, camera.bottom].join();
    const hasMoved = camera.key !== this.cameraKey;
    clearTimeout(this.timer);
    if (contentKey !== this.contentKey)
      Object.assign(this, { contentKey, cameraKey: camera.key, labels: this.placeLabels(content) });
    else if (hasMoved)
      this.timer = setTimeout(() => ((this.contentKey = ""), this.redraw()), PLACEMENT_DEBOUNCE_MS);

    const placer = new LabelPlacer([], camera, this.settings);
    const topLabel = hoveredNode && this.placeNodeLabel(placer, hoveredNode, Infinity, () => true);
    this.visibleLabels = this.labels
      .map(translateLabel)
      .filter((label) => label.colour || label.node !== hoveredNode)
      .filter((label) => !topLabel || !intersects(label, topLabel));
    this.visibleLabels.forEach((label) => this.drawLeaderLine(label));
    this.visibleLabels.forEach((label) => this.drawLabel(label, label.node.isDimmed));
    if (topLabel) this.drawLabel(topLabel, false);
  }

  findGroup(point) {
    return this.visibleLabels.find((label) => label.colour && !computeDistance(label, point))
      ?.group;
  }

  placeLabels({ nodes, curves, groupLabels, candidates, priorityCount, hasCustomSizes }) {
    const { camera, settings } = this;
    const isInView = (node) => camera.contains(node);
    const curvePoints = curves.slice(0, MAX_AVOIDED_CURVES).flatMap(sampleCurve).filter(isInView);
    const obstacles = curvePoints.map((point) => ({ ...point, radius: 1, isCurve: true }));
    const isSparse = nodes.length <= settings.max_sparse_nodes;
    const isGrey = (node) => groupLabels.length > 0 && node.style === 0;
    const isBackground = (node) => !isSparse && (node.isDimmed || isGrey(node));
    const stride = Math.ceil(nodes.length / MAX_SAMPLED_NODES);
    const minRadius = settings.max_covered_radius * camera.width;
    const sample = nodes.filter((node, index) => node.radius > minRadius || index % stride === 0);
    const placer = new LabelPlacer([...sample, ...obstacles], camera, settings, isBackground);
    const area = (camera.width * camera.height) / this.fontSize ** 2;
    const [groupCapacity, capacity] = [area / AREA_PER_GROUP_LABEL, area / AREA_PER_NODE_LABEL];
    const placeNodeLabel = (node, rank) => {
      const isPriority = rank < priorityCount;
      const ratio =
        rank < priorityCount + settings.max_covering_labels ? settings.max_covered_ratio : 0;
      const maxRadius = isPriority ? Infinity : ratio * node.radius;
      const canCover = (other) => {
        if (other.isCurve) return isPriority;
        const isMinor = isBackground(other) || other.radius < maxRadius;
        return !isSparse && !other.isEmphasized && isMinor;
      };
      const maxGap = rank < priorityCount + MAX_LEADER_LABELS ? MAX_LEADER_LENGTH : 0;
      return (
        this.placeNodeLabel(placer, node, settings.max_node_label_length, canCover, maxGap) ?? []
      );
    };
    // Names that are only numbers say nothing about a dense map, except who has the largest size.
    const numberedCount = hasCustomSizes ? settings.max_covering_labels : 0;
    const others = candidates
      .slice(priorityCount)
      .filter(isInView)
      .slice(0, isSparse ? Infinity : CANDIDATES_PER_LABEL * capacity)
      .filter((node, rank) => isSparse || rank < numberedCount || !/^\d+$/.test(node.name));
    const placeGroupLabels = () =>
      groupLabels
        .filter(({ node }) => isInView(node))
        .slice(0, 2 * groupCapacity)
        .flatMap((label, rank) => this.placeGroupLabel(placer, label, rank / groupCapacity) ?? []);
    const ranked = [...candidates.slice(0, priorityCount).filter(isInView), ...others];
    // Among few nodes, the main ones choose first, since a group label can stand further away.
    const firstCount = priorityCount + (isSparse ? MAX_LEADER_LABELS : 0);
    return [
      ...ranked.slice(0, firstCount).flatMap(placeNodeLabel),
      ...placeGroupLabels(),
      ...ranked.slice(firstCount).flatMap((node, rank) => placeNodeLabel(node, firstCount + rank)),
    ];
  }

  // From `firstVariant` on, try the full name, the short name, and the number in the legend.
  placeGroupLabel(placer, label, firstVariant) {
    const font = `600 ${this.fontSize}px ${this.theme.fontFamily}`;
    const { max_group_label_length: maxLength, wrap_widths: wrapWidths } = this.settings;
    for (const text of [label.text, label.brief, `${label.group}`].slice(
      Math.min(firstVariant, 2),
    )) {
      const wrapped = new Set(
        wrapWidths.map((width) => wrapText(truncate(text, maxLength), width)),
      );
      const shapes = [...wrapped].map((variant) => {
        const lines = variant.split("\n");
        const [w, h] = this.measureText(lines, font, this.fontSize);
        return { lines, w: w + 5, h: h + 3 };
      });
      const box = placer.placeGroupLabel(label.node, shapes);
      if (box) return { ...label, ...box, font, anchor: { ...label.node } };
    }
  }

  placeNodeLabel(placer, node, maxLength, canCover, maxGap) {
    const size = this.fontSize + clamp(Math.floor(node.radius / 6) - 1, 0, 3);
    const font = `${node.isEmphasized ? 600 : 400} ${size}px ${this.theme.fontFamily}`;
    const lines = [truncate(node.name, Math.min(maxLength, Math.floor(this.camera.width / size)))];
    const [w, h] = this.measureText(lines, font, size);
    const box = placer.placeNodeLabel(node, w + 2, h + 1, canCover, maxGap);
    return box && { ...box, lines, font, node, anchor: { ...node } };
  }

  // Return the half-width and half-height of `lines`.
  measureText(lines, font, size) {
    this.context.font = font;
    const widths = lines.map((line) => this.context.measureText(line).width);
    return [Math.max(...widths) / 2, (lines.length * size * LINE_SPACING) / 2];
  }

  drawLeaderLine({ x, y, w, h, target, colour }) {
    if (!target) return;
    const { context } = this;
    const [dx, dy] = [target.x - x, target.y - y];
    const start = Math.min(w / Math.abs(dx), h / Math.abs(dy), 1);
    const end = 1 - target.radius / Math.hypot(dx, dy);
    context.globalAlpha = target.isDimmed ? DIMMED_LABEL_OPACITY : 1;
    Object.assign(context, {
      strokeStyle: colour ?? this.theme.colour,
      lineWidth: colour ? 1.5 : 0.8,
    });
    context.stroke(
      new Path2D(`M${x + start * dx} ${y + start * dy}L${x + end * dx} ${y + end * dy}`),
    );
    context.globalAlpha = 1;
  }

  drawLabel({ x, y, w, h, lines, font, colour }, isDimmed) {
    const { context, theme } = this;
    Object.assign(context, { font, globalAlpha: isDimmed ? DIMMED_LABEL_OPACITY : 1 });
    if (colour) {
      Object.assign(context, { fillStyle: theme.background, strokeStyle: colour, lineWidth: 1.5 });
      context.beginPath();
      context.roundRect(x - w + 1, y - h + 1, 2 * w - 2, 2 * h - 2, 5);
      context.fill();
      context.stroke();
    }
    Object.assign(context, {
      fillStyle: theme.colour,
      strokeStyle: theme.background,
      lineWidth: 3,
    });
    lines.forEach((line, row) => {
      const lineY = y + (row - (lines.length - 1) / 2) * this.fontSize * LINE_SPACING + 0.5;
      if (!colour) context.strokeText(line, x, lineY);
      context.fillText(line, x, lineY);
    });
    context.globalAlpha = 1;
  }
}

// Between placements, a label keeps its offset from its node.
function translateLabel(label) {
  const { x, y, node, anchor } = label;
  return { ...label, x: x + node.x - anchor.x, y: y + node.y - anchor.y };
}

const truncate = (text, maxLength) =>
  text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;

// Break `text` at spaces into lines of up to `maxWidth` characters, but not within "3 · Name".
function wrapText(text, maxWidth) {
  const lines = [];
  for (const word of text.match(/^\d+ · \S+|\S+/g))
    if (lines.length && lines.at(-1).length + word.length < maxWidth)
      lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  return lines.join("\n");
}
