// Canvas drawing of nodes, in pixels.

// Each shape's vertex count, and the angle of its first vertex in quarter turns.
const POLYGONS = { square: [4, 0.5], triangle: [3, 3], diamond: [4, 0], triangleDown: [3, 1] };
// Above this many nodes, the small ones are rasterized here, since without a GPU a canvas path
// costs about twenty times as much.
const MAX_PATH_NODES = 1200;
const MAX_RASTERIZED_RADIUS = { dot: 4.5, polygon: 2.2 };
const DIMMED_OPACITY = 0.25;
// The radius of the hole in a node of zero stability, as a fraction of the node's radius.
const MAX_HOLE_RADIUS = 0.8;

const parseRgb = (hex) => [1, 3, 5].map((index) => parseInt(hex.slice(index, index + 2), 16));
const computeHoleRadius = (node) => MAX_HOLE_RADIUS * node.radius * Math.sqrt(node.instability);

function traceShape(context, { x, y }, radius, shape) {
  context.beginPath();
  if (shape === "dot") return context.arc(x, y, radius, 0, 2 * Math.PI);
  const [vertexCount, rotation] = POLYGONS[shape];
  for (let vertex = 0; vertex < vertexCount; vertex++) {
    const angle = (rotation / 2 + (2 * vertex) / vertexCount) * Math.PI;
    context.lineTo(x + 1.15 * radius * Math.cos(angle), y + 1.15 * radius * Math.sin(angle));
  }
  context.closePath();
}

export class NodeLayer {
  constructor(config) {
    const paints = new Array(2 * config.styles.length * (config.maxLevel + 1)).fill(null);
    Object.assign(this, { config, paints, buffer: document.createElement("canvas") });
  }

  getPaint(style, saturation, isDark) {
    const key = (style * (this.config.maxLevel + 1) + saturation) * 2 + (isDark ? 1 : 0);
    return (this.paints[key] ??= this.createPaint(style, saturation, isDark));
  }

  // On a dark theme, low saturation is darker, not paler.
  createPaint(style, saturation, isDark) {
    const { styles, pale, maxLevel } = this.config;
    const base = parseRgb(pale).map((value) => value * (isDark ? 0.5 : 1));
    const weight = style ? saturation / maxLevel : 0;
    const rgb = parseRgb(styles[style].colour).map((v, i) => weight * v + (1 - weight) * base[i]);
    return {
      fill: `rgb(${rgb})`,
      border: `rgb(${rgb.map((value) => 0.75 * value)})`,
      pixel: rgb[0] | (rgb[1] << 8) | (rgb[2] << 16),
      maxRasterizedRadius: MAX_RASTERIZED_RADIUS[styles[style].shape === "dot" ? "dot" : "polygon"],
      shape: styles[style].shape,
    };
  }

  draw(context, nodes, theme) {
    const large =
      nodes.length > MAX_PATH_NODES ? this.drawSmallNodes(context, nodes, theme) : nodes;
    context.globalAlpha = DIMMED_OPACITY;
    for (const node of large) if (node.isDimmed) this.drawNode(context, node, theme);
    context.globalAlpha = 1;
    for (const node of large) if (!node.isDimmed) this.drawNode(context, node, theme);
  }

  drawNode(context, node, { isDark, background }) {
    const { fill, border, shape } = this.getPaint(node.style, node.saturation, isDark);
    const ring = node.ringStyle >= 0 && this.getPaint(node.ringStyle, this.config.maxLevel, isDark);
    const lineWidth = ring ? 0.33 * node.radius : Math.min(0.8, 0.12 * node.radius);
    traceShape(context, node, node.radius - lineWidth / 2, shape);
    context.fillStyle = fill;
    context.fill();
    if (ring || lineWidth > 0.35) {
      context.strokeStyle = ring ? ring.fill : border;
      context.lineWidth = lineWidth;
      context.stroke();
    }
    if (!node.instability) return;
    traceShape(context, node, computeHoleRadius(node), shape);
    context.fillStyle = background;
    context.fill();
  }

  // Rasterize the small `nodes` as antialiased discs, and return the others.
  drawSmallNodes(context, nodes, { isDark }) {
    const { width, height } = context.canvas;
    if (this.image?.width !== width || this.image.height !== height) {
      Object.assign(this.buffer, { width, height });
      this.image = new ImageData(width, height);
    }
    const pixels = new Int32Array(this.image.data.buffer).fill(0);
    const [ratio, large] = [context.getTransform().a, []];
    for (const node of nodes) {
      const { pixel, maxRasterizedRadius } = this.getPaint(node.style, node.saturation, isDark);
      if (node.radius > maxRasterizedRadius || node.isEmphasized) large.push(node);
      else rasterizeDisc(pixels, width, height, node, ratio, pixel);
    }
    this.buffer.getContext("2d").putImageData(this.image, 0, 0);
    context.drawImage(this.buffer, 0, 0, width / ratio, height / ratio);
    return large;
  }
}

// A pixel takes the colour of the disc that covers most of it, and the sum of their opacities.
function rasterizeDisc(pixels, width, height, node, ratio, colour) {
  const centreX = node.x * ratio - 0.5;
  const centreY = node.y * ratio - 0.5;
  const outerRadius = node.radius * ratio + 0.5;
  const holeRadius = computeHoleRadius(node) * ratio;
  const opacity = node.isDimmed ? 255 * DIMMED_OPACITY : 255;
  const left = Math.max((centreX - outerRadius + 1) | 0, 0);
  const top = Math.max((centreY - outerRadius + 1) | 0, 0);
  const right = Math.min((centreX + outerRadius) | 0, width - 1);
  const bottom = Math.min((centreY + outerRadius) | 0, height - 1);
  for (let y = top; y <= bottom; y++)
    for (let x = left; x <= right; x++) {
      const distance = Math.sqrt((x - centreX) * (x - centreX) + (y - centreY) * (y - centreY));
      let coverage = Math.min(outerRadius - distance, 1);
      if (holeRadius) coverage -= Math.max(Math.min(holeRadius + 0.5 - distance, holeRadius, 1), 0);
      if (coverage <= 0) continue;
      const previous = pixels[y * width + x];
      const alpha = (coverage * opacity) | 0;
      const previousAlpha = (previous >> 24) & 255;
      const dominant = alpha >= previousAlpha ? colour : previous & 0xffffff;
      pixels[y * width + x] = dominant | (Math.min(alpha + previousAlpha, 255) << 24);
    }
}

export function drawRings(context, nodes, colour) {
  Object.assign(context, { strokeStyle: colour, lineWidth: nodes.length > 50 ? 1 : 2 });
  for (const node of nodes) {
    traceShape(context, node, node.radius + 3, "dot");
    context.stroke();
  }
}
