// Draws a scene with the page's styles, frame and selection, and finds what lies at a pixel.
// A target is a `{ node }`, a `{ group }` or a predicted `{ link }`.
import {
  createOverlayCurve,
  drawIncidentLinks,
  drawOverlay,
  measureCurveDistance,
} from "./curves.js";
import { LabelLayer } from "./labels.js";
import { LinkLayer } from "./links.js";
import { drawRings, NodeLayer } from "./nodes.js";
import { createNodes, decodeValue } from "./scene.js";

const HIT_TOLERANCE_PIXELS = 6;
const DIMMED_LINK_OPACITY = 0.35;
const MAX_PRIORITY_LABELS = 24;
// More overlay endpoints than this are not enlarged, since they would hide their links.
const MAX_EMPHASIZED_NODES = 100;

export class Renderer {
  constructor(scene, redraw) {
    Object.assign(this, { scene, visibleNodes: [], contentVersion: 0 });
    this.nodeLayer = new NodeLayer(scene.config);
    this.linkLayer = new LinkLayer(scene, redraw);
    this.labelLayer = new LabelLayer(scene.config.placement, redraw);
  }

  setData(data) {
    // `extraNodes` are outside the backbone, and present only while selected or in an overlay.
    this.nodes = [...this.scene.nodes, ...createNodes(data.extraNodes)];
    this.nodes.forEach((node, index) => {
      node.group = data.groups[index];
      node.name = data.names?.[index] ?? node.name;
      node.mapRadius = data.radii?.[index] ?? node.sceneRadius;
    });
    this.nodesBySize = this.nodes.toSorted((a, b) => b.mapRadius - a.mapRadius);
    this.radiiKey = data.radii?.reduce((sum, radius, index) => sum + radius * index, 0);
    this.nodesById = new Map(this.nodes.map((node) => [node.id, node]));
    Object.assign(this, { data, frameState: [], selection: data.selection });
  }

  getNodes(ids) {
    return ids.map((id) => this.nodesById.get(id)).filter(Boolean);
  }

  // Apply the styles and overlay of `frame`, and return whether they changed.
  setFrame(frame) {
    const { data } = this;
    const { maxLevel } = this.scene.config;
    // A null frame repeats the previous one.
    const getCurrent = (frames) => frames.findLast((value, i) => i <= frame && value !== null);
    const isFinal = frame >= data.styles.length - 1;
    const state = [...[data.styles, data.saturations, data.overlays].map(getCurrent), isFinal];
    if (state.every((value, index) => value === this.frameState[index])) return false;
    const [styles, saturations, overlay, wasFinal] = [...state.slice(0, 3), this.frameState[3]];
    this.nodes.forEach((node, index) => {
      node.style = decodeValue(styles, index);
      node.saturation = decodeValue(saturations, index, maxLevel);
      node.ringStyle = isFinal ? decodeValue(data.ringStyles, index) - 1 : -1;
      node.instability = isFinal
        ? 1 - decodeValue(data.stabilities, index, maxLevel) / maxLevel
        : 0;
    });
    const isNewContent = overlay !== this.frameState[2] || isFinal !== wasFinal;
    Object.assign(this, { frameState: state, isFinal });
    if (!isNewContent) return true;
    this.overlay = (overlay ?? [])
      .map((link) => ({
        ...link,
        from: this.nodesById.get(link.from),
        to: this.nodesById.get(link.to),
      }))
      .filter(({ from, to }) => from && to);
    this.setSelection(this.selection);
    return true;
  }

  get predictedLinks() {
    return this.overlay.filter(({ lineStyle }) => lineStyle !== "solid");
  }

  // `selection` has node ids as `nodes`, a `group` or null, and two node ids as `link` or null.
  // The nodes outside it and outside the overlay are dimmed.
  setSelection(selection) {
    const { group, link } = selection;
    const selectedNodes = this.getNodes(link ?? selection.nodes);
    const focus = selectedNodes.length === 1 ? this.describeNode(selectedNodes[0]) : undefined;
    const matches = this.predictedLinks.filter(
      ({ from, to }) => link?.includes(from.id) && link.includes(to.id),
    );
    const selectedLink = matches.find(({ from }) => from.id === link[0]) ?? matches[0];
    const endpoints = new Set([
      ...selectedNodes,
      ...this.overlay.flatMap(({ from, to }) => [from, to]),
    ]);
    const neighbours = new Set(Object.values(focus?.neighbours ?? {}).flat());
    const isDimmed = endpoints.size > 0 || group !== null;
    for (const node of this.nodes) {
      const isEndpoint = endpoints.has(node);
      node.isEmphasized = isEndpoint && endpoints.size <= MAX_EMPHASIZED_NODES;
      node.isDimmed = isDimmed && !isEndpoint && node.group !== group && !neighbours.has(node);
    }
    const priority = [...endpoints].slice(0, MAX_PRIORITY_LABELS);
    // In the overview, which has its own `names`, a coloured node already has a group label.
    const remaining = this.data.names ? [] : this.nodesBySize;
    const ranked = [...this.getNodes(this.data.labelCandidates), ...remaining];
    const candidates = new Set([...priority, ...ranked.filter((node) => !node.isDimmed)]);
    Object.assign(this, { selection, selectedNodes, selectedLink, focus, isDimmed });
    Object.assign(this, { candidates: [...candidates], priorityCount: priority.length });
    this.contentVersion++;
  }

  describeNode(node) {
    if (this.description?.node !== node)
      this.description = { node, neighbours: this.scene.findNeighbours(node) };
    return this.description;
  }

  findTarget(point) {
    const group = this.labelLayer.findGroup(point);
    if (group !== undefined) return { group };
    // What stands out takes precedence over a dimmed node.
    let [target, minDistance] = [undefined, HIT_TOLERANCE_PIXELS];
    const consider = (candidate, distance) => {
      if (distance < minDistance) [target, minDistance] = [candidate, distance];
    };
    for (const link of this.predictedLinks)
      consider({ link }, measureCurveDistance(createOverlayCurve(link, this.scene.config), point));
    for (const node of this.visibleNodes) {
      const [dx, dy] = [node.x - point.x, node.y - point.y];
      const distance = Math.sqrt(dx * dx + dy * dy) - node.radius;
      if (distance < minDistance && !(node.isDimmed && target?.link)) consider({ node }, distance);
    }
    return target;
  }

  draw(context, camera, theme, hovered) {
    const { data, isFinal } = this;
    const { config } = this.scene;
    // Custom sizes can overlap, so small nodes come last. Otherwise memory order is faster.
    const nodes = (this.visibleNodes = camera.project(data.radii ? this.nodesBySize : this.nodes));
    const linkOpacity = this.isDimmed ? DIMMED_LINK_OPACITY : 1;
    const linkStyles = isFinal && data.coloursLinks ? this.frameState[0] : "";
    this.linkLayer.draw(context, camera, linkStyles, this.radiiKey, linkOpacity);
    this.nodeLayer.draw(context, nodes, theme);
    for (const focus of new Set([this.focus, hovered?.node && this.describeNode(hovered.node)]))
      if (focus) drawIncidentLinks(context, focus.node, focus.neighbours, config, theme);
    drawOverlay(context, this.overlay, this.selectedLink, hovered?.link, config, theme);
    drawRings(context, [...this.selectedNodes, hovered?.node].filter(Boolean), theme.colour);
    const groupLabels = (isFinal ? data.groupLabels : []).map((label) => ({
      ...label,
      node: this.nodesById.get(label.node),
    }));
    const { candidates, priorityCount, contentVersion: key } = this;
    const curves = this.predictedLinks.map((link) => createOverlayCurve(link, config));
    const content = {
      nodes,
      curves,
      groupLabels,
      candidates,
      priorityCount,
      key,
      hasCustomSizes: !!data.radii,
    };
    this.labelLayer.draw(context, camera, theme, content, hovered?.node);
  }

  destroy() {
    clearTimeout(this.linkLayer.timer);
    clearTimeout(this.labelLayer.timer);
  }
}
