// The geometry of a map, as serialized by `dashboard/components/map/payload.py`. A node's `mapX`,
// `mapY` and `mapRadius` are in map units; the camera sets its `x`, `y` and `radius` in pixels.

// An array of small integers is encoded as a string, with "0" (code 48) for zero.
export const decodeValue = (text, index, fallback = 0) =>
  index < (text?.length ?? 0) ? text.charCodeAt(index) - 48 : fallback;

function decodeIndices(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Uint16Array(bytes.buffer);
}

// All fields are declared here, since a uniform object shape keeps the per-frame loops fast.
export const createNodes = ({ id: ids, x, y, radius, name }) =>
  ids.map((id, i) => ({
    id,
    name: name[i],
    mapX: x[i],
    mapY: y[i],
    sceneRadius: radius[i],
    mapRadius: radius[i],
    x: NaN,
    y: NaN,
    radius: NaN,
    group: 0,
    style: 0,
    saturation: 0,
    ringStyle: -1,
    instability: NaN,
    isEmphasized: false,
    isDimmed: false,
  }));

// Links are in descending priority. Link i runs from `endpoints[2i]` to `endpoints[2i + 1]`, and
// `arrows` counts its arrowheads: none, one at its end, or one at both ends.
export class Scene {
  constructor({ nodes, endpoints, widths, arrows, extent, config }) {
    Object.assign(this, { widths, arrows, extent, config, linkCount: widths.length });
    Object.assign(this, { nodes: createNodes(nodes), endpoints: decodeIndices(endpoints) });
  }

  // Return the neighbours of `node`, by the direction of their links.
  findNeighbours(node) {
    const [{ endpoints }, index] = [this, this.nodes.indexOf(node)];
    const [undirected, outgoing, incoming] = [new Set(), new Set(), new Set()];
    for (let i = endpoints.indexOf(index); i >= 0; i = endpoints.indexOf(index, i + 1)) {
      const [other, isHead] = [this.nodes[endpoints[i ^ 1]], i % 2 === 1];
      const arrowCount = decodeValue(this.arrows, i >> 1);
      if (!arrowCount) undirected.add(other);
      if (arrowCount > Number(isHead)) outgoing.add(other);
      if (arrowCount > Number(!isHead)) incoming.add(other);
    }
    return { undirected: [...undirected], outgoing: [...outgoing], incoming: [...incoming] };
  }
}
