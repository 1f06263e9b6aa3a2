// Creates the views of a page, loads their libraries and connects them to the playback state.
// A view's module exports a `View` class with `update(data)`, and optionally `showFrame(frame)`
// and `destroy()`. `data.animation` is the `Animation` that the view follows, if any.
import { createElement } from "./element.js";
import { loadPlotly, loadStyles, preloadPlotly } from "./libraries.js";
import { playback } from "./playback.js";

// Streamlit pushes a history entry for every query change, so Back would not reach the last page.
const pushState = history.pushState.bind(history);
history.pushState = (state, title, url) => {
  const isSamePage = new URL(url, location.href).pathname === location.pathname;
  return isSamePage ? history.replaceState(state, title, url) : pushState(state, title, url);
};

const LIBRARY_LOADERS = { chart: () => loadPlotly() };

const mountedViews = new Set();
// Playback starts only after every view has loaded.
let loadingCount = 0;
let latestAnimation;

function destroyDetachedViews() {
  for (const entry of mountedViews) {
    if (entry.root.isConnected) continue;
    entry.view.destroy?.();
    mountedViews.delete(entry);
  }
}

playback.onchange = () => {
  destroyDetachedViews();
  for (const { view, animation } of mountedViews)
    if (animation) view.showFrame(playback.getFrame(animation));
};

// `height` is in pixels for a 720-pixel viewport, and scales up with a taller one.
function setHeight(root, height) {
  if (height) root.style.height = `max(${height}px, ${height / 7.4}vh)`;
}

export async function createView(parent, { view: name, height }) {
  const root = createElement("div", { className: `gn-${name}` });
  setHeight(root, height);
  parent.append(root);
  // Every page has a chart, so the first view of any type starts the largest download.
  preloadPlotly();
  loadingCount++;
  const resources = [import(`./${name}.js`), loadStyles(), LIBRARY_LOADERS[name]?.()];
  const [{ View }] = await Promise.all(resources);
  loadingCount--;
  const entry = { root, view: new View(root, (value) => parent.emit(value)) };
  destroyDetachedViews();
  mountedViews.add(entry);
  return {
    update(data) {
      // An update can arrive after `root` is detached, when the view may already be destroyed.
      if (!root.isConnected) return;
      entry.animation = data.animation;
      setHeight(root, data.height);
      entry.view.update(data);
      latestAnimation = entry.animation ?? latestAnimation;
      if (latestAnimation && !loadingCount) playback.setAnimation(latestAnimation);
      entry.view.showFrame?.(entry.animation ? playback.getFrame(entry.animation) : Infinity);
    },
  };
}
