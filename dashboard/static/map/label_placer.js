// Greedy label placement in pixels, by the rules of `graphnmf/plot/network_map/labels.py`, whose
// `PLACEMENT` is `settings`. A box has its centre at `x`, `y`, half-width `w` and half-height `h`.
import { clamp } from "./camera.js";

const CELL_SIZE = 24;
const NODE_LABEL_SIDES = [
  [0, 1],
  [0, -1],
  [1, 0],
  [-1, 0],
  [1, 1],
  [-1, 1],
  [1, -1],
  [-1, -1],
];
// A leader line reserves its space as a row of boxes, this many pixels apart.
const LEADER_STEP = 6;
const MIN_CROSSED_RADIUS = 3;
// In pixels of leader line, so that covering a predicted link is the last resort.
const CURVE_POINT_COST = 40;

const toCell = (coordinate) => Math.floor(coordinate / CELL_SIZE);
const getCellKey = (column, row) => column * 4096 + row;

export function computeDistance(box, { x, y }) {
  const dx = Math.max(Math.abs(x - box.x) - box.w, 0);
  const dy = Math.max(Math.abs(y - box.y) - box.h, 0);
  return Math.sqrt(dx * dx + dy * dy);
}

export const intersects = (a, b) =>
  Math.abs(a.x - b.x) < a.w + b.w && Math.abs(a.y - b.y) < a.h + b.h;

// Return the boxes along the leader line of `box`, up to the border of its target.
function sampleLeader({ x, y, target }) {
  if (!target) return [];
  const length = Math.hypot(target.x - x, target.y - y);
  const count = Math.max(Math.floor((length - target.radius) / LEADER_STEP), 0);
  return Array.from({ length: count }, (_, index) => {
    const fraction = (index * LEADER_STEP) / length;
    return { x: x + fraction * (target.x - x), y: y + fraction * (target.y - y), w: 1, h: 1 };
  });
}

export class LabelPlacer {
  // `nodes` are the obstacles, though those that pass `isBackground` cost little to cover. Labels
  // stay within the `width`, `top` and `bottom` of `bounds`.
  constructor(nodes, bounds, settings, isBackground) {
    Object.assign(this, { nodes, bounds, settings, isBackground, boxes: [], grid: new Map() });
    this.maxRadius = nodes.reduce((max, node) => Math.max(max, node.radius), 0);
    for (const node of nodes) {
      const key = getCellKey(toCell(node.x), toCell(node.y));
      if (!this.grid.has(key)) this.grid.set(key, []);
      this.grid.get(key).push(node);
    }
  }

  // Return the sum of `getCost` over the nodes that `box` covers, or Infinity above `limit`.
  sumCovered(box, getCost, limit = Number.MAX_VALUE) {
    let total = 0;
    const [dx, dy] = [box.w + this.maxRadius, box.h + this.maxRadius];
    for (let column = toCell(box.x - dx); column <= toCell(box.x + dx); column++)
      for (let row = toCell(box.y - dy); row <= toCell(box.y + dy); row++)
        for (const node of this.grid.get(getCellKey(column, row)) ?? []) {
          if (computeDistance(box, node) < node.radius) total += getCost(node);
          if (total > limit) return Infinity;
        }
    return total;
  }

  isFree(box) {
    const { width, top, bottom } = this.bounds;
    const { x, y, w, h } = box;
    const isInside = x >= w && x + w <= width && y - h >= top && y + h <= bottom;
    return isInside && !this.boxes.some((other) => intersects(box, other));
  }

  // Reserve and return the free box of minimum finite cost. A candidate's `cost` is a lower bound,
  // to which `computeCost` adds. `addLeader` may give a box the `target` of a leader line.
  reserveBest(candidates, computeCost, addLeader = (box) => box) {
    let [best, minCost] = [undefined, Infinity];
    for (const candidate of candidates.sort((a, b) => a.cost - b.cost)) {
      if (candidate.cost >= minCost) break;
      const cost = this.isFree(candidate) ? candidate.cost + computeCost(candidate) : Infinity;
      if (cost >= minCost) continue;
      const box = addLeader(candidate);
      if (sampleLeader(box).every((point) => this.isFree(point))) [best, minCost] = [box, cost];
    }
    if (best) this.boxes.push(best, ...sampleLeader(best));
    return best;
  }

  // Place a label near the group of `anchor`. Of the foreground it covers only tiny nodes.
  // `shapes` are its possible line breaks in order of preference, each with its `w` and `h`.
  placeGroupLabel(anchor, shapes) {
    const { settings } = this;
    const { width, top, bottom } = this.bounds;
    const { n_rings: ringCount, n_spokes: spokeCount } = settings;
    const members = [
      anchor,
      ...this.nodes.filter((node) => node.group === anchor.group && node !== anchor),
    ];
    const span = Math.max(width, bottom - top);
    const candidates = [];
    // All candidates of the innermost ring coincide, so only its last one is kept.
    for (let index = spokeCount - 1; index < ringCount * spokeCount; index++) {
      const ring = Math.floor(index / spokeCount);
      const radius = settings.max_distance * span * (ring / (ringCount - 1)) ** 1.5;
      const angle = (2 * Math.PI * index) / spokeCount;
      const [dx, dy] = [radius * Math.cos(angle), radius * Math.sin(angle)];
      shapes.forEach(({ w, h, lines }, rank) => {
        const x = clamp(anchor.x + dx, w + 1, width - w - 1);
        const y = clamp(anchor.y + dy, top + h + 1, bottom - h - 1);
        const distance = computeDistance({ x, y, w: w / 2, h: h / 2 }, anchor) / span;
        candidates.push({ x, y, w, h, lines, cost: distance + settings.wrap_cost * rank });
      });
    }
    const getOcclusion = (node) => {
      if (node.group !== anchor.group && this.isBackground(node))
        return settings.background_weight / this.nodes.length;
      if (node.radius > settings.max_covered_radius * span || node.isEmphasized) return Infinity;
      return (node.group === anchor.group ? 1 : settings.outsider_weight) / members.length;
    };
    const computeCost = (box) =>
      settings.occlusion_cost * this.sumCovered(box, getOcclusion, settings.max_occlusion);
    // A leader line skips the nearest few members, which may be outliers.
    const sample = members.filter((_, index) => index % Math.ceil(members.length / 100) === 0);
    const addLeader = (box) => {
      const computeGap = (node) => computeDistance(box, node) - node.radius;
      const target = sample.sort((a, b) => computeGap(a) - computeGap(b))[sample.length >> 3];
      return computeGap(target) > Math.max(LEADER_STEP * 2, 2 * target.radius)
        ? { ...box, target }
        : box;
    };
    return this.reserveBest(candidates, computeCost, addLeader);
  }

  // Place a label beside `node`, covering only nodes that pass `canCover`. With a `maxGap`, it may
  // be that much further away, at the end of a leader line.
  placeNodeLabel(node, w, h, canCover, maxGap = 0) {
    const candidates = [];
    for (let gap = 0; gap <= maxGap; gap += 2 * LEADER_STEP)
      for (const [index, [dx, dy]] of NODE_LABEL_SIDES.entries()) {
        const distance = (node.radius + gap + 0.5) / Math.hypot(dx, dy);
        const [x, y] = [node.x + dx * (w + distance), node.y + dy * (h + distance)];
        candidates.push({ x, y, w, h, cost: gap + index / 10, target: gap ? node : undefined });
      }
    // A node that is taller than its label can carry it, and does so at once if it is as wide.
    const centredCost = node.radius > w ? -1 : LEADER_STEP;
    if (node.radius > 1.6 * h) candidates.push({ x: node.x, y: node.y, w, h, cost: centredCost });
    const getCost = (other) => {
      if (other === node) return 0;
      if (!canCover(other)) return Infinity;
      return other.isCurve ? CURVE_POINT_COST : other.radius;
    };
    // A leader line that crossed another node would seem to end there.
    const getCrossingCost = (other) =>
      other === node || other.radius < MIN_CROSSED_RADIUS ? 0 : Infinity;
    const computeCost = (box) =>
      sampleLeader(box).reduce(
        (total, point) => total + this.sumCovered(point, getCrossingCost),
        this.sumCovered(box, getCost),
      );
    return this.reserveBest(candidates, computeCost);
  }
}
