// The top results of one node. Each score is a bar, divided among the meta-paths.
import { createElement } from "../element.js";
import { RebuiltView } from "./chain.js";

const createCell = (className, text, title = "") =>
  createElement("span", { className, title }, text);

export class View extends RebuiltView {
  static className = "gn-results";

  render({ rows, selected, titles }) {
    const maxScore = Math.max(...rows.map(({ score }) => score));
    const header = createElement(
      "header",
      {},
      createCell("gn-number", "rank", titles.rankHelp),
      createCell("", titles.name),
      createCell("gn-bar-title", `${titles.score}, by meta-path`),
      createCell("gn-number", "stability", titles.stabilityHelp),
    );
    return [header, ...rows.map((row) => this.createRow(row, maxScore, row.node === selected))];
  }

  createRow({ node, rank, name, mark, score, stability, segments }, maxScore, isSelected) {
    const bar = createElement("span", { className: "gn-bar" });
    for (const { path, label, colour, value } of segments) {
      const segment = createElement("i", { title: `${value.toPrecision(3)}: ${label}`, path });
      Object.assign(segment.style, { width: `${(100 * value) / maxScore}%`, background: colour });
      bar.append(segment);
    }
    const onclick = ({ target }) => this.emit({ node, path: target.path ?? null });
    return createElement(
      "button",
      { name: `result ${node}`, ariaPressed: isSelected, onclick },
      createCell("gn-number", rank),
      createElement(
        "span",
        { className: "gn-name" },
        createCell("", name, name),
        ...(mark ? [createElement("small", {}, mark)] : []),
      ),
      bar,
      createCell("gn-number", score < 0.001 ? score.toExponential(1) : score.toFixed(3)),
      createCell("gn-number", stability === null ? "…" : `${Math.round(100 * stability)}%`),
    );
  }
}
