// The legend and the toolbar of the network map.
import { createElement } from "../element.js";
import { ZOOM_STEP } from "./input.js";

const createButton = (title, onclick, ...children) =>
  createElement("button", { title, onclick }, ...children);

export const createSymbol = (glyph, colour) =>
  createElement("b", { style: `color: ${colour}`, ariaHidden: true }, glyph);

export class Legend {
  constructor(view) {
    Object.assign(this, { view, root: createElement("div", { className: "gn-legend" }) });
  }

  // Unchanged entries keep their elements, and so the keyboard focus.
  update({ legend, colourScale }, { pale }) {
    const json = JSON.stringify([legend, colourScale]);
    if (json === this.json) return;
    const entries = legend.map(({ glyph, colour, text, group }) => {
      const [symbol, className] = [createSymbol(glyph, colour), colour === pale ? "gn-other" : ""];
      if (group === null) return createElement("span", { title: text, className }, symbol, text);
      const button = createButton(text, () => this.view.select({ group }), symbol, text);
      return Object.assign(button, { ondblclick: () => this.view.openGroup(group) });
    });
    this.json = json;
    this.root.replaceChildren(...(colourScale ? [createColourBar(colourScale)] : []), ...entries);
    this.updateLayout();
  }

  // Use a flow layout if all entries fit, else columns, else columns that scroll.
  updateLayout() {
    const { root } = this;
    const isOverflowing = () => root.scrollHeight > root.clientHeight + 2;
    root.classList.remove("gn-columns", "gn-scrollable");
    root.classList.toggle("gn-columns", isOverflowing());
    root.classList.toggle("gn-scrollable", isOverflowing());
    // The height only grows, so that the map is not resized while a new fit has no legend yet.
    root.style.minHeight = `${root.offsetHeight}px`;
  }

  resetLayout() {
    this.root.style.minHeight = "";
    this.updateLayout();
  }
}

function createColourBar({ title, colours, low, high }) {
  const bar = createElement("i", { style: `background: linear-gradient(to right, ${colours})` });
  return createElement("span", { className: "gn-scale" }, `${title}:  ${low}`, bar, high);
}

export class Toolbar {
  constructor(view) {
    const createControl = (title, text, onclick) =>
      Object.assign(createButton(title, onclick, text), { ariaLabel: title });
    const zoom = (factor) => () => view.moveCamera((camera) => camera.zoomBy(factor));
    const toggleFullscreen = () =>
      document.fullscreenElement ? document.exitFullscreen() : view.root.requestFullscreen();
    const controls = [
      createControl("Zoom in", "+", zoom(ZOOM_STEP)),
      createControl("Zoom out", "−", zoom(1 / ZOOM_STEP)),
      createControl("Fit the map to the window", "Fit", zoom(0)),
      ...(document.fullscreenEnabled ? [createButton("", toggleFullscreen, "Full screen")] : []),
    ];
    Object.assign(this, { view, navigation: createElement("div", {}) });
    const zoomControls = createElement("div", {}, ...controls);
    this.root = createElement("div", { className: "gn-toolbar" }, this.navigation, zoomControls);
  }

  update(navigation) {
    const json = JSON.stringify(navigation);
    if (json === this.json) return;
    const focusedIndex = [...this.navigation.children].indexOf(document.activeElement);
    this.json = json;
    this.navigation.replaceChildren(...(navigation ? this.createNavigation(navigation) : []));
    this.navigation.children[focusedIndex]?.focus();
  }

  createNavigation({ view: viewName, choices, colourAll }) {
    const { emit } = this.view;
    const createToggle = (text, title, isPressed, action) =>
      Object.assign(
        createButton(title, () => emit(action), text),
        { ariaPressed: isPressed },
      );
    const createViewButton = (name, text, title) =>
      createToggle(text, title, viewName === name, { view: name });
    const select = createElement(
      "select",
      { ariaLabel: "Open a community", onchange: () => emit({ open: Number(select.value) }) },
      createElement("option", { hidden: true }, "Open one…"),
      ...choices.map(([value, text]) => createElement("option", { value }, text)),
    );
    const controls = [
      createViewButton("network", "Network", "Every community, with its members"),
      createViewButton("overview", "Overview", "One node for each community"),
      select,
    ];
    // `colourAll` is null if every community already has a colour.
    const title = "Or only the twelve with the most link weight";
    if (colourAll !== null)
      controls.push(createToggle("Colour all", title, colourAll, { colourAll: !colourAll }));
    return controls;
  }
}
