// One picture for each model. Overlays are SVG in the frame's own pixels, so they scale with it.

import { state, watch } from "./api.js";
import { $, counted, rectangle, say, svg } from "./dom.js";

export const views = [];
/** Sends "pick" when a person is chosen, "painted" after each frame, "hold" to pause, and "resized". */
export const events = new EventTarget();

const GOLDEN_TURN = 0.618034; // as in drawn videos, so an id has one colour everywhere
const colourOf = (id) => (id ? `hsl(${((id * GOLDEN_TURN) % 1) * 360} 100% 70%)` : "#00e5ff");

class View {
  constructor(index) {
    this.index = index;
    this.node = $("view-template").content.firstElementChild.cloneNode(true);
    [this.canvas, this.svg, this.caption] = ["canvas", "svg", "figcaption"].map((tag) => this.node.querySelector(tag));
    this.resize(state.media.size);
    new ResizeObserver(() => this.measure()).observe(this.canvas);
  }

  layer(name) {
    return this.svg.querySelector(`:scope > .${name}`);
  }

  resize(size) {
    const aspect = (size[0] * state.media.pixel_aspect) / size[1];
    if (`${size}` === `${this.size}` && aspect === this.aspect) return;
    [this.size, this.aspect] = [size, aspect];
    this.svg.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    this.node.style.setProperty("--aspect", aspect);
    this.measure();
  }

  measure() {
    this.unit = this.size[0] / (this.canvas.clientWidth || this.size[0]);
    this.svg.style.setProperty("--unit", this.unit);
    events.dispatchEvent(new Event("resized"));
  }

  /** Where a pointer is, in whole pixels of the frame. */
  pointOf(event) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    return this.within([((event.clientX - left) / width) * this.size[0], ((event.clientY - top) / height) * this.size[1]]);
  }

  within(point) {
    return point.map((value, axis) => Math.round(Math.min(Math.max(value, 0), this.size[axis])));
  }

  /** Without a `look`, the frame has not been searched with the present settings. */
  paint(picture, given, focusable) {
    const [{ canvas }, look] = [this, given ?? { boxes: [], ignored: [], scanned: [], size: this.size }];
    this.resize(look.size);
    if (canvas.width !== picture.width || canvas.height !== picture.height) {
      Object.assign(canvas, { width: picture.width, height: picture.height });
    }
    const context = Object.assign(canvas.getContext("2d"), { globalAlpha: 1, globalCompositeOperation: "source-over" });
    context.drawImage(picture, 0, 0);
    if (look.mask && $("show-foreground").checked) {
      Object.assign(context, { globalAlpha: 0.7, globalCompositeOperation: "multiply", imageSmoothingEnabled: false });
      context.drawImage(look.mask, 0, 0, canvas.width, canvas.height);
    }
    const gated = state.media.kind !== "photo" && $("show-scanned").checked;
    this.layer("scanned").replaceChildren(...(gated ? (look.scanned ?? [[0, 0, ...look.size]]) : []).map((box) => rectangle(box)));
    this.layer("people").replaceChildren(...look.boxes.map((_, row) => this.person(look, row, focusable)));
    const model = look.model ?? (this.index ? state.choices.compare : state.choices.model);
    const side = views.length > 1 ? ["Left: ", "Right: "][this.index] : "";
    const ignored = look.ignored.filter(Boolean).length;
    const people = counted(look.boxes.length - ignored, "person", "people") + (ignored ? `, and ${ignored} ignored` : "");
    const whole = gated && !look.scanned ? " · scanned whole" : "";
    say(this.caption, `${side}${model} · ${given ? people : "not searched yet"}${whole}`);
  }

  person(look, row, focusable) {
    const [box, id, confidence] = [look.boxes[row], look.ids?.[row], look.confidence[row].toFixed(2)];
    const pick = () => events.dispatchEvent(new CustomEvent("pick", { detail: { box, model: this.index } }));
    const attributes = {
      role: "button",
      tabindex: focusable ? 0 : -1,
      "aria-label": `Explain person ${id ?? row + 1}, confidence ${confidence}`,
      class: look.ignored[row] ? "ignored" : "",
      style: { color: look.ignored[row] ? "var(--ignored)" : colourOf(id) },
      onpointerdown: pick, // not on click: while playing, this box is gone before the button is up
      onkeydown: (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        pick();
      },
    };
    const label = svg("text", { x: box[0], y: Math.max(box[1] - 4 * this.unit, 12 * this.unit) }, look.ignored[row] ? "ignored" : id ? `#${id}` : confidence);
    return svg("g", attributes, rectangle(box, { class: "rim" }), rectangle(box), label);
  }
}

export const viewOf = (event) => views.find((view) => view.svg.contains(event.target));

watch(() => {
  if (!state.media) return;
  views.splice(0, 2, ...(state.choices?.compare ? [0, 1] : [0]).map((index) => new View(index)));
  $("views").replaceChildren(...views.map((view) => view.node));
}, () => [state.media, Boolean(state.choices?.compare)]);
