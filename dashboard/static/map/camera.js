// The projection from map units to pixels, with panning and zooming.

// The map is stretched by at most this ratio to fill the canvas.
const MAX_STRETCH = 1.45;
const MARGIN = 10;
// Nodes grow more slowly than distances, so zooming in opens space for links and labels.
const RADIUS_EXPONENT = 0.8;
const MIN_RADIUS = 0.9;
const MIN_EMPHASIZED_RADIUS = 4;

export const clamp = (value, min, max) => Math.max(min, Math.min(value, max));

export class Camera {
  constructor({ extent, nodes }) {
    Object.assign(this, { extent, maxZoom: Math.max(6, Math.sqrt(nodes.length) / 2) });
    this.reset();
  }

  reset() {
    [this.zoom, this.centreX, this.centreY] = [1, this.extent[0] / 2, this.extent[1] / 2];
  }

  // `top` and `bottom` bound the part of the canvas that no control covers.
  resize(width, height, top, bottom) {
    const fitX = Math.max(width - 2 * MARGIN, 1) / this.extent[0];
    const fitY = Math.max(bottom - top - 2 * MARGIN, 1) / this.extent[1];
    this.unitX = Math.min(fitX, MAX_STRETCH * fitY);
    this.unitY = Math.min(fitY, MAX_STRETCH * fitX);
    Object.assign(this, { width, height, top, bottom });
  }

  // The scale and offset of each axis.
  get transform() {
    const [scaleX, scaleY] = [this.unitX * this.zoom, this.unitY * this.zoom];
    const offsetX = this.width / 2 - this.centreX * scaleX;
    const offsetY = (this.top + this.bottom) / 2 - this.centreY * scaleY;
    return { scaleX, scaleY, offsetX, offsetY };
  }

  get key() {
    return [this.zoom, this.centreX, this.centreY, this.width, this.top, this.bottom].join();
  }

  panBy(dx, dy) {
    const { scaleX, scaleY } = this.transform;
    this.centreX = clamp(this.centreX - dx / scaleX, 0, this.extent[0]);
    this.centreY = clamp(this.centreY - dy / scaleY, 0, this.extent[1]);
  }

  // Multiply the zoom by `factor`, keeping the pixel `x`, `y` in position.
  zoomBy(factor, { x, y } = { x: this.width / 2, y: (this.top + this.bottom) / 2 }) {
    const zoom = clamp(this.zoom * factor, 1, this.maxZoom);
    if (zoom === 1) return this.reset();
    const shift = 1 - zoom / this.zoom;
    this.zoom = zoom;
    this.panBy((x - this.width / 2) * shift, (y - (this.top + this.bottom) / 2) * shift);
  }

  // Centre on the first of `nodes` if none of them is in view.
  reveal(nodes) {
    this.project(nodes);
    if (nodes.length && !nodes.some((node) => this.contains(node)))
      [this.centreX, this.centreY] = [nodes[0].mapX, nodes[0].mapY];
  }

  contains({ x, y }) {
    return x >= 0 && x <= this.width && y >= this.top && y <= this.bottom;
  }

  // Set the pixel geometry of `nodes`, and return those that intersect the canvas.
  project(nodes) {
    const { scaleX, scaleY, offsetX, offsetY } = this.transform;
    const { width, height } = this;
    const radiusScale = Math.min(this.unitX, this.unitY) * this.zoom ** RADIUS_EXPONENT;
    const visible = [];
    for (const node of nodes) {
      const minRadius = node.isEmphasized ? MIN_EMPHASIZED_RADIUS : MIN_RADIUS;
      const radius = (node.radius = Math.max(node.mapRadius * radiusScale, minRadius));
      const x = (node.x = node.mapX * scaleX + offsetX);
      const y = (node.y = node.mapY * scaleY + offsetY);
      if (x > -radius && y > -radius && x < width + radius && y < height + radius)
        visible.push(node);
    }
    return visible;
  }
}
