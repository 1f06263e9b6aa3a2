// The schema diagram: a chip per node type, and a line per pair of linked types.
import { createElement } from "../element.js";
import { createChip, RebuiltView } from "./chain.js";

// A loop's radius, and the distance from its type's chip to its centre, in pixels.
const LOOP_RADIUS = 15;
const LOOP_OFFSET = 18;

function createShape(tag, attributes) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

// `x` and `y` are percentages of the diagram's size, and `offset` is in pixels.
function positionElement(element, x, y, offset = 0) {
  Object.assign(element.style, { left: `${x}%`, top: `calc(${y}% + ${offset}px)` });
  return element;
}

export class View extends RebuiltView {
  static className = "gn-schema";

  render({ types, links, description }) {
    Object.assign(this.root, { role: "img", ariaLabel: description, title: description });
    const lines = createShape("svg", {});
    const labels = [];
    for (const { source, target, label, isHighlighted } of links) {
      const [start, end] = [types[source], types[target]];
      const className = isHighlighted ? "gn-highlighted" : "";
      const [x1, y1, x2, y2] = [start.x, start.y, end.x, end.y].map((value) => `${value}%`);
      const side = source !== target ? 0 : start.y > 50 ? 1 : -1;
      const transform = `translate(0 ${side * LOOP_OFFSET})`;
      const loop = { cx: x1, cy: y1, r: LOOP_RADIUS, transform, class: className };
      const line = { x1, y1, x2, y2, class: className };
      lines.append(side ? createShape("circle", loop) : createShape("line", line));
      if (!label) continue;
      const text = createElement("small", { className }, label);
      const offset = side * (LOOP_OFFSET + LOOP_RADIUS);
      labels.push(positionElement(text, (start.x + end.x) / 2, (start.y + end.y) / 2, offset));
    }
    const chips = types.map(({ label, colour, x, y }) =>
      positionElement(createChip(label, colour), x, y),
    );
    return [createElement("div", {}, lines, ...chips, ...labels)];
  }
}
