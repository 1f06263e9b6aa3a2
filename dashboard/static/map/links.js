// The network's links, thinned to what the view can show and cached offscreen, since drawing them
// on every frame would dominate the frame time.
import { clamp } from "./camera.js";
import { createCurve, drawCurve } from "./curves.js";
import { decodeValue } from "./scene.js";

// Between these counts, links are drawn by priority up to this total length per square pixel.
const [MIN_DRAWN_LINKS, MAX_DRAWN_LINKS] = [3000, 30000];
const MAX_LINK_DENSITY = 0.7;
// Above this count, the cached image is transformed while the camera moves.
const MAX_IMMEDIATE_LINKS = 1500;
const RENDER_DEBOUNCE_MS = 150;
const ARROW_LENGTH = 7;

export class LinkLayer {
  constructor(scene, redraw) {
    Object.assign(this, { scene, redraw });
    // The grey buffer is used during playback, and the coloured one for the final frame.
    this.greyBuffer = { canvas: document.createElement("canvas") };
    this.colouredBuffer = { canvas: document.createElement("canvas") };
  }

  // `styles` are the encoded node styles that colour the links within groups, or "" for grey links.
  // `radiiKey` changes with the radii, at which links end.
  draw(context, camera, styles, radiiKey, opacity) {
    const isColoured = Boolean(styles);
    const buffer = isColoured ? this.colouredBuffer : this.greyBuffer;
    const { width, height } = context.canvas;
    const contentKey = [styles, radiiKey, width, height].join();
    const refresh = () => {
      Object.assign(buffer, { contentKey, cameraKey: camera.key, transform: camera.transform });
      this.render(Object.assign(buffer.canvas, { width, height }), camera, isColoured);
    };
    const hasMoved = camera.key !== buffer.cameraKey;
    clearTimeout(this.timer);
    if (contentKey !== buffer.contentKey || (hasMoved && this.drawnCount <= MAX_IMMEDIATE_LINKS))
      refresh();
    else if (hasMoved)
      this.timer = setTimeout(() => ((buffer.contentKey = ""), this.redraw()), RENDER_DEBOUNCE_MS);

    const [current, cached] = [camera.transform, buffer.transform];
    const scale = current.scaleX / cached.scaleX;
    const [x, y] = [
      current.offsetX - cached.offsetX * scale,
      current.offsetY - cached.offsetY * scale,
    ];
    Object.assign(context, { globalAlpha: opacity, imageSmoothingEnabled: false });
    context.drawImage(buffer.canvas, x, y, camera.width * scale, camera.height * scale);
    context.globalAlpha = 1;
  }

  // Return the links with an endpoint in view that fit the budget, and their length per area.
  selectLinks(camera) {
    const { endpoints, nodes, linkCount } = this.scene;
    const isInView = nodes.map((node) => camera.contains(node));
    const [links, area] = [[], camera.width * camera.height];
    let [link, length] = [0, 0];
    for (; link < linkCount && links.length < MAX_DRAWN_LINKS; link++) {
      if (links.length >= MIN_DRAWN_LINKS && length > MAX_LINK_DENSITY * area) break;
      const [from, to] = [endpoints[2 * link], endpoints[2 * link + 1]];
      if (!isInView[from] && !isInView[to]) continue;
      links.push(link);
      const distance = Math.hypot(nodes[from].x - nodes[to].x, nodes[from].y - nodes[to].y);
      length += Math.min(distance, camera.width / 2);
    }
    Object.assign(this, { drawnCount: links.length, isThinned: link < linkCount });
    return [links, length / area];
  }

  render(canvas, camera, isColoured) {
    const { endpoints, nodes, widths, arrows, config } = this.scene;
    const context = canvas.getContext("2d");
    context.scale(canvas.width / camera.width, canvas.height / camera.height);
    const [links, density] = this.selectLinks(camera);
    const baseWidth = clamp(30 / Math.sqrt(links.length), 0.45, 1);
    const opacity = clamp(0.2 / Math.sqrt(density), 0.15, 0.6);
    const showsArrows = links.length <= config.maxArrowLinks;
    for (const link of links.reverse()) {
      const [from, to] = [nodes[endpoints[2 * link]], nodes[endpoints[2 * link + 1]]];
      const style = isColoured && from.group === to.group ? from.style : 0;
      const width = (baseWidth * decodeValue(widths, link)) / 2;
      const arrowCount = showsArrows ? decodeValue(arrows, link) : 0;
      context.globalAlpha = style ? 1.25 * opacity : opacity;
      context.strokeStyle = style ? config.styles[style].colour : config.grey;
      if (arrowCount) context.fillStyle = context.strokeStyle;
      context.lineWidth = width;
      drawCurve(
        context,
        createCurve(from, to, config.linkCurvature),
        arrowCount,
        ARROW_LENGTH + width,
      );
    }
  }
}
