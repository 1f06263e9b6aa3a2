// Links as quadratic Bézier curves with arrowheads, as `plot/network_map/curves.py` prints them.

// An overlay link between close nodes bulges by about half this many pixels, to stay visible.
const MIN_OVERLAY_OFFSET = 36;
const DASH_PATTERNS = { solid: [], dashed: [7, 4], dotted: [2, 3] };
const MAX_BOLD_LINKS = 50;

// The control point lies to the left of the link if `curvature` is positive.
export function createCurve(from, to, curvature, minOffset = 0) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.sqrt(dx * dx + dy * dy) || 1;
  const bend = Math.sign(curvature) * Math.max(Math.abs(curvature), minOffset / length - 0.5);
  const control = { x: from.x + dx / 2 + bend * dy, y: from.y + dy / 2 - bend * dx };
  // The derivative has this magnitude at both ends.
  return { from, to, control, speed: length * Math.sqrt(1 + 4 * bend * bend) };
}

// The curve's blossom: its point at `a` if `a === b`, else the control point of that section.
function evaluateCurve({ from, control, to }, a, b = a) {
  const [first, last] = [(1 - a) * (1 - b), a * b];
  const middle = 1 - first - last;
  return {
    x: first * from.x + middle * control.x + last * to.x,
    y: first * from.y + middle * control.y + last * to.y,
  };
}

// Return points along `curve`, a few pixels apart.
export function sampleCurve(curve) {
  const count = Math.ceil(Math.min(curve.speed / 4, 500));
  return Array.from({ length: count + 1 }, (_, index) => evaluateCurve(curve, index / count));
}

export const measureCurveDistance = (curve, { x, y }) =>
  Math.min(...sampleCurve(curve).map((point) => Math.hypot(point.x - x, point.y - y)));

function fillArrowhead(context, base, tip) {
  const [dx, dy] = [0.42 * (tip.x - base.x), 0.42 * (tip.y - base.y)];
  context.beginPath();
  context.moveTo(tip.x, tip.y);
  context.lineTo(base.x - dy, base.y + dx);
  context.lineTo(base.x + dy, base.y - dx);
  context.fill();
}

// Draw `curve` between the borders of its nodes. The first arrowhead is at its end.
export function drawCurve(context, curve, arrowCount = 0, arrowLength = 0) {
  const [start, end] = [curve.from.radius / curve.speed, 1 - curve.to.radius / curve.speed];
  if (start >= end) return;
  const step = Math.min(arrowLength / curve.speed, (end - start) / (arrowCount + 0.5));
  const [a, b] = [start + (arrowCount > 1 ? step : 0), end - (arrowCount ? step : 0)];
  const [first, last] = [evaluateCurve(curve, a), evaluateCurve(curve, b)];
  const control = evaluateCurve(curve, a, b);
  context.beginPath();
  context.moveTo(first.x, first.y);
  context.quadraticCurveTo(control.x, control.y, last.x, last.y);
  context.stroke();
  if (arrowCount) fillArrowhead(context, last, evaluateCurve(curve, end));
  if (arrowCount > 1) fillArrowhead(context, first, evaluateCurve(curve, start));
}

// Draw the links of `node`. A mutual link is two curves, one for each direction.
export function drawIncidentLinks(context, node, neighbours, config, theme) {
  const { undirected, outgoing, incoming } = neighbours;
  const isBold = undirected.length + outgoing.length + incoming.length <= MAX_BOLD_LINKS;
  const drawAll = (pairs, colour, arrowCount) => {
    context.strokeStyle = context.fillStyle = colour;
    for (const pair of pairs)
      drawCurve(context, createCurve(...pair, config.linkCurvature), arrowCount, isBold ? 9 : 6);
  };
  Object.assign(context, { lineWidth: isBold ? 1.3 : 0.7, globalAlpha: 0.55 });
  drawAll(
    undirected.map((other) => [node, other].sort((a, b) => a.id - b.id)),
    theme.colour,
    0,
  );
  Object.assign(context, { lineWidth: isBold ? 1.6 : 0.9, globalAlpha: 1 });
  drawAll(
    incoming.map((other) => [other, node]),
    config.incomingColour,
    1,
  );
  drawAll(
    outgoing.map((other) => [node, other]),
    config.outgoingColour,
    1,
  );
}

// A solid link follows an existing link; the other line styles curve further, the opposite way.
export const createOverlayCurve = ({ from, to, lineStyle }, config) =>
  lineStyle === "solid"
    ? createCurve(from, to, config.linkCurvature)
    : createCurve(from, to, -config.overlayCurvature, MIN_OVERLAY_OFFSET);

// If `selectedLink` is set, the other predicted links are translucent.
export function drawOverlay(context, links, selectedLink, hoveredLink, config, theme) {
  for (const link of links) {
    const isActive = link === selectedLink || link === hoveredLink;
    const width = (links.length <= MAX_BOLD_LINKS ? 2.5 : 1.4) * (isActive ? 1.6 : 1);
    const curve = createOverlayCurve(link, config);
    context.globalAlpha = selectedLink && !isActive && link.lineStyle !== "solid" ? 0.3 : 1;
    if (links.length <= MAX_BOLD_LINKS) {
      Object.assign(context, { strokeStyle: theme.background, lineWidth: width + 2 });
      drawCurve(context, curve);
    }
    Object.assign(context, { strokeStyle: link.colour, fillStyle: link.colour, lineWidth: width });
    context.setLineDash(DASH_PATTERNS[link.lineStyle]);
    drawCurve(context, curve, link.arrows, 4 + 3 * width);
    context.setLineDash([]);
  }
  context.globalAlpha = 1;
}
