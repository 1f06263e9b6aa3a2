// The network map: its elements, its size on the page, and the user's selection. The scene is
// fetched once per URL, so a script run sends only styles.
import { createElement } from "./element.js";
import { Camera, clamp } from "./map/camera.js";
import { bindKeyboard, bindPointer, KEYBOARD_HELP } from "./map/input.js";
import { createSymbol, Legend, Toolbar } from "./map/legend.js";
import { Renderer } from "./map/renderer.js";
import { Scene } from "./map/scene.js";

// The space that the map leaves below it for the player and the titles of the tabs.
const FOOTER_HEIGHT = 76;
const RETRY_INTERVAL_MS = 500;
const MIN_HEIGHT = 340;
const MAX_HEIGHT_TO_WIDTH = 1.25;
// A map that starts below the middle of the window takes this fraction of the window's height.
const SCROLLED_HEIGHT_FRACTION = 0.7;

const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const getIdentity = (target) => target?.node ?? target?.link ?? target?.group;

export class View {
  constructor(root, emit) {
    Object.assign(this, { root, emit, frame: Infinity });
    this.canvas = createElement("canvas", { tabIndex: 0, role: "application" });
    this.canvas.ariaLabel = `Network map. ${KEYBOARD_HELP}`;
    this.note = createElement("div", { className: "gn-note" });
    this.status = createElement("div", { className: "gn-status", role: "status" });
    Object.assign(this, { toolbar: new Toolbar(this), legend: new Legend(this) });
    this.viewport = createElement("div", { className: "gn-viewport" }, this.note, this.status);
    root.append(this.viewport, this.legend.root);
    bindPointer(this.canvas, this);
    bindKeyboard(this.canvas, this);
    this.handleWindowResize = () => (this.updateHeight(), this.legend.resetLayout());
    addEventListener("resize", this.handleWindowResize);
    this.observer = new ResizeObserver((entries) => {
      if (entries.some(({ target }) => target === this.viewport)) this.requestDraw();
      requestAnimationFrame(() => this.updateHeight());
    });
    this.observer.observe(this.viewport);
    // The page's height changes when a notice above the map appears or disappears.
    this.observer.observe(root.closest("[data-testid=stMainBlockContainer]") ?? document.body);
    this.updateHeight();
  }

  updateHeight() {
    const { root } = this;
    let { top } = root.getBoundingClientRect();
    for (let parent = root.parentElement; parent; parent = parent.parentElement)
      top += parent.scrollTop;
    const isOnFirstScreen = top < innerHeight / 2;
    const height = isOnFirstScreen
      ? innerHeight - top - FOOTER_HEIGHT
      : SCROLLED_HEIGHT_FRACTION * innerHeight;
    const maxHeight = MAX_HEIGHT_TO_WIDTH * root.clientWidth;
    root.style.height = `${Math.floor(clamp(height, MIN_HEIGHT, maxHeight))}px`;
  }

  // `data` has the scene's URL, or on a standalone page the scene itself.
  async update(data) {
    const isRequested = this.latestData && data.sceneUrl === this.latestData.sceneUrl;
    this.latestData = data;
    if (this.data && data.sceneUrl === this.data.sceneUrl) return this.applyData(data);
    if (isRequested) return;
    const content = data.scene ?? (await this.fetchScene(data.sceneUrl));
    if (!content || data.sceneUrl !== this.latestData.sceneUrl || !this.root.isConnected) return;
    this.loadScene(new Scene(content));
    this.applyData(this.latestData);
    this.legend.resetLayout();
  }

  applyData(data) {
    const previous = this.data;
    const { renderer } = this;
    Object.assign(this, { data, hovered: this.hovered?.link ? undefined : this.hovered });
    renderer.setData(data);
    renderer.setFrame(this.frame);
    this.toolbar.update(data.navigation ?? null);
    this.legend.update(data, renderer.scene.config);
    this.updateHeight();
    if (JSON.stringify(data.selection) !== JSON.stringify(previous?.selection ?? data.selection)) {
      const members = renderer.nodesBySize.filter((node) => node.group === data.selection.group);
      this.resizeCanvas();
      this.camera.reveal([...renderer.selectedNodes, ...members]);
    }
    this.requestDraw();
  }

  // The server drops a URL between script runs, so a failed request is repeated while it is current.
  async fetchScene(url) {
    while (this.root.isConnected && url === this.latestData.sceneUrl) {
      const content = await fetch(new URL(url, document.baseURI))
        .then((response) => response.ok && response.json())
        .catch(() => undefined);
      if (content) return content;
      await new Promise((resolve) => setTimeout(resolve, RETRY_INTERVAL_MS));
    }
  }

  loadScene(scene) {
    this.renderer?.destroy();
    this.renderer = new Renderer(scene, () => this.requestDraw());
    Object.assign(this, { camera: new Camera(scene), hovered: undefined });
    if (!this.canvas.isConnected) this.viewport.prepend(this.toolbar.root, this.canvas);
  }

  showFrame(frame) {
    this.frame = frame;
    // While a new scene loads, `frame` belongs to data that is not displayed yet.
    if (this.data === this.latestData && this.renderer?.setFrame(frame)) this.requestDraw();
  }

  moveCamera(move) {
    move(this.camera);
    // A vertical swipe scrolls the page while the whole map is in view.
    this.canvas.style.touchAction = this.camera.zoom > 1 ? "none" : "";
    this.requestDraw();
  }

  findTarget(point) {
    return this.renderer.findTarget(point);
  }

  setHovered(target, forceDraw = false) {
    if (getIdentity(target) === getIdentity(this.hovered) && !forceDraw) return;
    this.hovered = target;
    this.canvas.style.cursor = target ? "pointer" : "";
    this.requestDraw();
  }

  // Move the keyboard's cursor through the predicted links, and then the nodes by label priority.
  moveCursor(step) {
    const { predictedLinks, candidates, nodesBySize } = this.renderer;
    const items = [...new Set([...predictedLinks, ...candidates, ...nodesBySize])];
    const index = items.indexOf(getIdentity(this.hovered));
    const item = items.at((index < 0 ? Math.min(step, 0) : index + step) % items.length);
    this.camera.reveal(item.from ? [item.from, item.to] : [item]);
    this.setHovered(item.from ? { link: item } : { node: item }, true);
  }

  select({ node, group = null, link } = {}) {
    if (this.data.navigation?.view === "overview") return this.openGroup(group ?? node?.group);
    this.setSelection({
      nodes: node ? [node.id] : [],
      group,
      link: link ? [link.from.id, link.to.id] : null,
    });
  }

  showBox(corners) {
    this.box = corners;
    this.requestDraw();
  }

  selectBox() {
    const [first, second] = this.box;
    const isInside = ({ x, y }) =>
      (x - first.x) * (x - second.x) <= 0 && (y - first.y) * (y - second.y) <= 0;
    const nodes = this.renderer.visibleNodes.filter(isInside).map(({ id }) => id);
    this.box = undefined;
    this.setSelection({ nodes, group: null, link: null });
  }

  setSelection(selection) {
    this.renderer.setSelection(selection);
    this.requestDraw();
    this.emit({ selection });
  }

  openGroup(group) {
    const canOpen = ["network", "overview"].includes(this.data.navigation?.view);
    if (canOpen && group >= 0) this.emit({ open: group });
  }

  requestDraw() {
    this.drawRequest ??= requestAnimationFrame(() => {
      this.drawRequest = undefined;
      if (this.data && this.viewport.clientWidth && this.viewport.clientHeight) this.draw();
    });
  }

  resizeCanvas() {
    const { canvas, note } = this;
    const { clientWidth: width, clientHeight: height } = this.viewport;
    const size = {
      width: Math.round(width * devicePixelRatio),
      height: Math.round(height * devicePixelRatio),
    };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    if (note.textContent !== this.data.note) note.textContent = this.data.note;
    this.camera.resize(width, height, this.toolbar.root.offsetHeight, height - note.offsetHeight);
  }

  draw() {
    const style = getComputedStyle(this.root);
    const theme = {
      colour: style.color,
      background: style.getPropertyValue("--st-background-color"),
      fontFamily: style.fontFamily,
      isDark: Number(style.color.match(/\d+/)[0]) > 128,
    };
    this.resizeCanvas();
    const { canvas, camera, box } = this;
    const context = canvas.getContext("2d");
    context.setTransform(canvas.width / camera.width, 0, 0, canvas.height / camera.height, 0, 0);
    context.clearRect(0, 0, camera.width, camera.height);
    this.renderer.draw(context, camera, theme, this.hovered);
    Object.assign(context, { strokeStyle: theme.colour, lineWidth: 1 });
    if (box) context.strokeRect(box[0].x, box[0].y, box[1].x - box[0].x, box[1].y - box[0].y);
    this.note.classList.toggle("gn-thinned", this.renderer.linkLayer.isThinned);
    const status = createElement("span", {}, ...this.buildStatus());
    if (status.textContent !== this.status.textContent) this.status.replaceChildren(status);
  }

  // Return the text and symbols that describe the hovered or selected item.
  buildStatus() {
    const { renderer, hovered, data } = this;
    const link = hovered ? hovered.link : renderer.selectedLink;
    const focus = hovered ? hovered.node && renderer.describeNode(hovered.node) : renderer.focus;
    if (link) return [`${link.from.name} ${link.arrows ? "→" : "–"} ${link.to.name}`];
    if (hovered?.group >= 0 && data.navigation)
      return ["Click to select, double-click to open alone"];
    if (!focus) return this.canvas.matches(":focus-visible") ? [KEYBOARD_HELP] : [];
    const { undirected, outgoing, incoming } = focus.neighbours;
    const { outgoingColour, incomingColour } = renderer.scene.config;
    const parts = [focus.node.name];
    if (undirected.length) parts.push(" · ", formatCount(undirected.length, "neighbour"));
    if (outgoing.length || incoming.length) {
      parts.push(
        " · ",
        createSymbol("━▶", outgoingColour),
        formatCount(outgoing.length, "out-link"),
      );
      parts.push(
        " · ",
        createSymbol("◀━", incomingColour),
        formatCount(incoming.length, "in-link"),
      );
    }
    return data.isComplete || parts.length === 1 ? parts : [...parts, " in the backbone"];
  }

  destroy() {
    removeEventListener("resize", this.handleWindowResize);
    cancelAnimationFrame(this.drawRequest);
    this.observer.disconnect();
    this.renderer?.destroy();
  }
}
