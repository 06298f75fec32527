// Panning and zooming. Panning is scrolling, so wheels, touch and scroll bars work too.

const ZOOM_STEP = 1.25;
const ZOOM_RANGE = { least: 0.05, most: 2.5 };
const EDGE = 12; // The room kept around what is brought into view.
const KEPT_IN_VIEW = 60;

class Viewport {
  constructor(canvas) {
    this.canvas = canvas;
    this.stage = element("div", "stage", canvas);
    this.frame = element("div", "viewport", this.stage);
    Object.assign(this, { zoom: 1, left: 0, top: 0, width: 1, height: 1, dragged: 0 });
    this.frame.onpointerdown = (event) => this.grab(event);
    this.frame.onpointermove = (event) => this.drag(event);
    this.frame.onpointerup = this.frame.onpointercancel = () => (this.grip = null);
    this.frame.addEventListener("wheel", (event) => this.pinch(event), { passive: false });
  }

  get wasDragged() {
    return this.dragged > 5;
  }

  /** Where the canvas's corner is in the frame. */
  get origin() {
    return { x: this.left - this.frame.scrollLeft, y: this.top - this.frame.scrollTop };
  }

  /** The stage grows by just enough that the canvas can go anywhere, however small it is. */
  moveTo(x, y) {
    const { frame, zoom } = this;
    const [width, height] = [this.width * zoom, this.height * zoom];
    const within = (at, size, room) => Math.max(Math.min(size, KEPT_IN_VIEW) - size, Math.min(at, room - Math.min(size, KEPT_IN_VIEW)));
    [x, y] = [within(x, width, frame.clientWidth), within(y, height, frame.clientHeight)];
    [this.left, this.top] = [Math.max(x, 0), Math.max(y, 0)];
    const extent = (at, size, room) => `${Math.max(Math.max(at, 0) + size, at < 0 ? room - at : 0)}px`;
    this.stage.style.width = extent(x, width, frame.offsetWidth);
    this.stage.style.height = extent(y, height, frame.offsetHeight);
    this.canvas.style.transform = `translate(${this.left}px, ${this.top}px) scale(${zoom})`;
    frame.scrollTo(this.left - x, this.top - y);
    this.onZoom?.(zoom);
  }

  inFrame({ clientX, clientY }) {
    const { left, top } = this.frame.getBoundingClientRect();
    return { x: clientX - left - this.frame.clientLeft, y: clientY - top - this.frame.clientTop };
  }

  grab(event) {
    const { x, y } = this.inFrame(event);
    const isOnScrollBar = x > this.frame.clientWidth || y > this.frame.clientHeight;
    const isMouse = event.pointerType === "mouse" && event.button === 0;
    this.dragged = 0;
    this.grip = isMouse && !isOnScrollBar ? { x: event.clientX, y: event.clientY, origin: this.origin } : null;
  }

  drag(event) {
    if (!this.grip || event.buttons !== 1) return;
    const [dx, dy] = [event.clientX - this.grip.x, event.clientY - this.grip.y];
    this.dragged = Math.max(this.dragged, Math.hypot(dx, dy));
    if (!this.wasDragged) return;
    this.frame.setPointerCapture(event.pointerId);
    this.moveTo(this.grip.origin.x + dx, this.grip.origin.y + dy);
  }

  pinch(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoomBy(Math.exp(-event.deltaY / 400), this.inFrame(event));
  }

  resize(width, height) {
    Object.assign(this, { width, height });
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
  }

  zoomToFit(width, height) {
    return Math.min((this.frame.clientWidth - 2 * EDGE) / width, (this.frame.clientHeight - 2 * EDGE) / height);
  }

  fit(least = 0) {
    this.zoom = Math.max(least, Math.min(1, this.zoomToFit(this.width, this.height)));
    const centred = (size, room) => Math.max((room - size * this.zoom) / 2, 0);
    this.moveTo(centred(this.width, this.frame.clientWidth), centred(this.height, this.frame.clientHeight));
  }

  /** The middle of a box on the canvas if it is in view, and else the middle of the frame. */
  anchor(box) {
    const { clientWidth, clientHeight } = this.frame;
    const x = this.origin.x + (box.x + box.width / 2) * this.zoom;
    const y = this.origin.y + (box.y + box.height / 2) * this.zoom;
    return x > 0 && x < clientWidth && y > 0 && y < clientHeight ? { x, y } : { x: clientWidth / 2, y: clientHeight / 2 };
  }

  /** What is at this point of the frame stays there. */
  zoomBy(factor, { x, y }) {
    const { origin } = this;
    const least = Math.min(ZOOM_RANGE.least, this.zoomToFit(this.width, this.height));
    const zoom = Math.min(ZOOM_RANGE.most, Math.max(least, this.zoom * factor));
    const change = zoom / this.zoom;
    this.zoom = zoom;
    this.moveTo(x - (x - origin.x) * change, y - (y - origin.y) * change);
  }

  /** Pans, and zooms out if it must, as little as brings a box on the canvas into view. */
  show(box) {
    const needed = this.zoomToFit(box.width, box.height);
    if (needed < this.zoom) this.zoomBy(needed / this.zoom, this.anchor(box));
    const { origin, zoom, frame } = this;
    const moved = (at, start, size, room) => Math.max(EDGE - start * zoom, Math.min(at, room - EDGE - (start + size) * zoom));
    this.moveTo(moved(origin.x, box.x, box.width, frame.clientWidth), moved(origin.y, box.y, box.height, frame.clientHeight));
  }
}
