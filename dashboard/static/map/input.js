// Translates mouse, touch and keyboard events on the map's canvas into calls of its view.
const MAX_CLICK_MOVEMENT = 5;
const WHEEL_PIXELS_PER_DOUBLING = 250;
const WHEEL_LINE_PIXELS = 30;
const KEY_PAN_PIXELS = 60;

export const ZOOM_STEP = 1.6;
export const KEYBOARD_HELP =
  "Arrow keys pan, + and − zoom, 0 fits. N and P move to the next and previous item, Enter selects, Escape clears.";

const getPoint = ({ offsetX: x, offsetY: y }) => ({ x, y });
const measureDistance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export function bindPointer(canvas, view) {
  const pointers = new Map();
  let [start, isDragging, isBoxSelection, firstTarget] = [undefined, false, false, undefined];

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, (start = getPoint(event)));
    [isDragging, isBoxSelection] = [pointers.size > 1, event.shiftKey];
  };
  canvas.onpointermove = (event) => {
    const [point, previous] = [getPoint(event), pointers.get(event.pointerId)];
    if (!previous) return view.setHovered(view.findTarget(point));
    isDragging ||= measureDistance(point, start) > MAX_CLICK_MOVEMENT;
    if (!isDragging) return;
    pointers.set(event.pointerId, point);
    if (isBoxSelection) return view.showBox([start, point]);
    const other = [...pointers.values()].find((value) => value !== point);
    view.moveCamera((camera) => {
      if (!other) return camera.panBy(point.x - previous.x, point.y - previous.y);
      camera.zoomBy(measureDistance(point, other) / (measureDistance(previous, other) || 1), other);
    });
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (pointers.delete(event.pointerId) && isDragging && isBoxSelection) view.selectBox();
  };
  canvas.onpointerleave = () => view.setHovered(undefined);
  canvas.onclick = (event) => {
    if (isDragging || event.detail > 1) return;
    // Selecting rearranges the labels, so a double click applies to the first click's target.
    firstTarget = view.findTarget(getPoint(event));
    view.select(firstTarget);
  };
  canvas.ondblclick = () => view.openGroup(firstTarget?.group ?? firstTarget?.node?.group);
  canvas.onwheel = (event) => {
    // Once the whole map is in view, scrolling down scrolls the page.
    if (event.deltaY >= 0 && view.camera.zoom === 1) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? WHEEL_LINE_PIXELS : 1);
    const factor = 2 ** (-pixels / WHEEL_PIXELS_PER_DOUBLING);
    view.moveCamera((camera) => camera.zoomBy(factor, getPoint(event)));
  };
}

export function bindKeyboard(canvas, view) {
  const pan = (dx, dy) => () =>
    view.moveCamera((camera) => camera.panBy(dx * KEY_PAN_PIXELS, dy * KEY_PAN_PIXELS));
  const zoom = (factor) => () => view.moveCamera((camera) => camera.zoomBy(factor));
  const actions = {
    arrowleft: pan(1, 0),
    arrowright: pan(-1, 0),
    arrowup: pan(0, 1),
    arrowdown: pan(0, -1),
    "+": zoom(ZOOM_STEP),
    "=": zoom(ZOOM_STEP),
    "-": zoom(1 / ZOOM_STEP),
    0: zoom(0),
    n: () => view.moveCursor(1),
    p: () => view.moveCursor(-1),
    enter: () => view.select(view.hovered),
    escape: () => view.select(undefined),
  };
  canvas.onkeydown = (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  canvas.onfocus = canvas.onblur = () => view.setHovered(undefined, true);
}
