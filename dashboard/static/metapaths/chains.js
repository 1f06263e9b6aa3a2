// A meta-path, followed by some of its instances.
import { createChain, RebuiltView } from "./chain.js";

export class View extends RebuiltView {
  static className = "gn-chains";

  render({ chain, instances }) {
    return [createChain(chain), ...instances.map((names) => createChain(chain, names))];
  }
}
