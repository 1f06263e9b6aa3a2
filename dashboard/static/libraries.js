// Loaders for the style sheet and plotly.js. Each resource is requested once.
import { createElement } from "./element.js";

const requests = new Map();

function loadResource(tag, attributes) {
  const key = JSON.stringify(attributes);
  const load = (onload) => document.head.append(createElement(tag, { ...attributes, onload }));
  if (!requests.has(key)) requests.set(key, new Promise(load));
  return requests.get(key);
}

const resolveUrl = (path) => new URL(path, import.meta.url).href;
const PLOTLY_URL = resolveUrl("vendor/plotly-cartesian/plotly.min.js");

export const loadStyles = () =>
  loadResource("link", { rel: "stylesheet", href: resolveUrl("views.css") });

export const preloadPlotly = () =>
  loadResource("link", { rel: "preload", as: "script", href: PLOTLY_URL });

export const loadPlotly = () => loadResource("script", { src: PLOTLY_URL });
