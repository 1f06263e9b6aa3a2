// A meta-path or one of its instances as a chain of chips, and the base of the views that show it.
import { createElement } from "../element.js";

await new Promise((onload) => {
  const href = new URL("metapaths.css", import.meta.url).href;
  document.head.append(createElement("link", { rel: "stylesheet", href, onload }));
});

const DIRECTION_CLASSES = { 1: "gn-along", 0: "", "-1": "gn-against" };

export function createChip(text, colour) {
  const chip = createElement("span", { className: "gn-chip" }, text);
  chip.style.setProperty("--colour", colour);
  return chip;
}

// `names` replaces the type names of the chips with those of an instance's nodes.
export function createChain({ text, types, colours, steps }, names = types) {
  const chips = names.map((name, index) => createChip(name, colours[index]));
  const links = steps.map(([label, direction], index) => {
    const className = `gn-connector ${DIRECTION_CLASSES[direction]}`;
    const connector = createElement("span", { className }, label);
    return createElement("span", { className: "gn-step" }, connector, chips[index + 1]);
  });
  const ariaLabel = names === types ? text : names.join(", ");
  const properties = { className: "gn-chain", role: "img", ariaLabel };
  return createElement("span", properties, chips[0], ...links);
}

export function createSwatch(colour) {
  const swatch = createElement("i", { className: "gn-swatch" });
  swatch.style.background = colour ?? "none";
  return swatch;
}

// A view that rebuilds its DOM with `render(data)`. The element with the same `name` keeps the
// keyboard focus, and the text that the user is typing.
export class RebuiltView {
  constructor(root, emit) {
    Object.assign(this, { root, emit });
    root.className = `gn-metapaths ${this.constructor.className}`;
  }

  update(data) {
    const serialized = JSON.stringify(data);
    if (serialized === this.serialized) return;
    this.serialized = serialized;
    const focused = this.root.contains(document.activeElement) ? document.activeElement : null;
    const { scrollTop } = this.root;
    // Removing an edited input blurs it, which must not submit its text.
    if (focused) focused.onblur = null;
    this.root.replaceChildren(...this.render(data));
    this.root.scrollTop = scrollTop;
    if (!focused?.name) return;
    const successor = this.root.querySelector(`[name="${CSS.escape(focused.name)}"]`);
    successor?.focus({ preventScroll: true });
    if (focused.isEdited && successor)
      Object.assign(successor, { value: focused.value, isEdited: true });
  }
}
