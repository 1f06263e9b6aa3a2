// The table of meta-paths with editable weights. It is also the legend of the results' bars.
import { createElement } from "../element.js";
import { createChain, createSwatch, RebuiltView } from "./chain.js";

const PROBABILITY_HELP =
  "How well CBOW predicts the path's instances, relative to the best path. " +
  "A path below the threshold δ is dropped.";
const WEIGHT_HELP = "Type a weight and press Enter. The weights are then normalized to sum to 1.";

export class View extends RebuiltView {
  static className = "gn-weights";

  render({ rows, selected, other, showsProbability }) {
    const legend = other ? [createSwatch(other.colour), other.label] : [];
    const header = createElement(
      "tr",
      {},
      createElement("th", {}, "meta-path", createElement("span", {}, ...legend)),
      ...(showsProbability ? [createElement("th", { title: PROBABILITY_HELP }, "probability")] : []),
      createElement("th", { title: WEIGHT_HELP }, "weight"),
    );
    this.inputs = new Map(rows.map((row) => [row.path, this.createInput(row)]));
    const body = rows.map(({ path, chain, colour, probability }) => {
      const onclick = () => this.emit({ path });
      const properties = { name: `path ${path}`, ariaPressed: path === selected, onclick };
      const button = createElement("button", properties, createSwatch(colour), createChain(chain));
      const cells = [button, ...(showsProbability ? [probability.toFixed(2)] : [])];
      return createElement(
        "tr",
        { className: colour ? "" : "gn-dropped" },
        ...[...cells, this.inputs.get(path)].map((cell) => createElement("td", {}, cell)),
      );
    });
    const sections = [createElement("thead", {}, header), createElement("tbody", {}, ...body)];
    return [createElement("table", { ariaLabel: "Meta-path weights" }, ...sections)];
  }

  createInput({ path, chain, weight }) {
    const input = createElement("input", {
      type: "number",
      name: `weight ${path}`,
      ariaLabel: `Weight of ${chain.text}`,
      title: WEIGHT_HELP,
      min: 0,
      step: "any",
      defaultValue: weight.toFixed(3),
    });
    input.oninput = () => (input.isEdited = true);
    // Text that was restored after an update fires no change event.
    input.onblur = () => this.submitWeights(input);
    input.onkeydown = (event) => {
      if (event.key === "Enter") this.submitWeights(input);
      // An arrow key would add 1, which is the sum of all weights.
      if (["ArrowUp", "ArrowDown"].includes(event.key)) event.preventDefault();
    };
    return input;
  }

  // Every edit since the last update is sent, because a later event can replace an earlier one.
  submitWeights(input) {
    if (!input.isEdited) return;
    const entries = [...this.inputs];
    const isAllZero = entries.every(([, { value }]) => !Number(value));
    input.setCustomValidity(isAllZero ? "At least one weight must be above 0." : "");
    if (!input.validity.valid) {
      if (input === document.activeElement) input.reportValidity();
      return;
    }
    input.isEdited = false;
    const edited = entries.filter(([, { value, defaultValue }]) => value !== defaultValue);
    const weights = edited.map(([path, { value }]) => [path, Math.max(Number(value), 0)]);
    if (weights.length) this.emit({ weights });
  }
}
