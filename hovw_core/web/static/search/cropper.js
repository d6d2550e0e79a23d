// The query's picture, on which a region is chosen by pointer, by keyboard or by one of its parts.
import { cutting, element, outline, picture } from "./figures.js";

const PARTS = { inside: "inside a frame", group: "one element", colour: "one colour", initial: "an initial" };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LEAST_SHARE = 0.02;
const STEP_SHARE = 0.04;
const KEY_PAUSE_MS = 350;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const holds = ([x, y, width, height], [u, v]) => u >= x && v >= y && u <= x + width && v <= y + height;

export class Cropper {
  #stage; #partList; #onChange; #figure; #parts; #region; #start; #timer;

  constructor(stage, partList, onChange) {
    [this.#stage, this.#partList, this.#onChange] = [stage, partList, onChange];
    stage.addEventListener("pointerdown", (event) => {
      if (!this.#figure || event.button) return;
      stage.setPointerCapture(event.pointerId);
      this.#start = this.#point(event);
    });
    stage.addEventListener("pointermove", (event) => {
      if (this.#figure) this.#draw(this.#dragged(event) ?? this.#region, this.#start ? null : this.#partAt(event));
    });
    stage.addEventListener("pointerup", (event) => {
      if (!this.#start) return;
      const region = this.#dragged(event) ?? this.#partAt(event);
      this.#start = null;
      this.#choose(region);
    });
    for (const type of ["pointercancel", "pointerleave"]) {
      stage.addEventListener(type, () => {
        this.#start = null;
        if (this.#figure) this.#draw(this.#region);
      });
    }
    stage.addEventListener("keydown", (event) => this.#figure && this.#press(event));
  }

  // `figure` may show only the surroundings of the region, and `whole` is then all of the picture.
  show(figure, parts, region, whole) {
    clearTimeout(this.#timer);
    [this.#figure, this.#parts, this.#region] = [figure, parts, region ?? null];
    this.#stage.replaceChildren(picture(figure));
    const focused = [...this.#partList.children].indexOf(document.activeElement);
    this.#partList.replaceChildren();
    if (!figure) return;
    const choices = [["Whole mark", null], ...parts.map((part, n) => [`Part ${n + 1}: ${PARTS[part.kind] ?? part.kind}`, part.box])];
    for (const [name, box] of choices) {
      const button = element("button", { type: "button", title: name, ariaLabel: name, onclick: () => this.#choose(box) });
      button.dataset.box = box;
      button.append(cutting(whole, box ?? whole.crop));
      this.#partList.append(button);
    }
    this.#partList.children[focused]?.focus();
    this.#draw(region);
  }

  #choose(region, pause = 0) {
    this.#region = region;
    this.#draw(region);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#onChange(region), pause);
  }

  #draw(region, hovered = null) {
    const drawing = this.#stage.firstChild;
    for (const old of drawing.querySelectorAll("rect")) old.remove();
    if (region) drawing.append(outline(region, "region"));
    if (hovered) drawing.append(outline(hovered, "hovered"));
    for (const button of this.#partList.children) button.ariaPressed = button.dataset.box === String(region);
  }

  #point(event) {
    const toPicture = this.#stage.firstChild.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toPicture);
    const [left, top, width, height] = this.#figure.crop;
    return [Math.round(clamp(x, left, left + width)), Math.round(clamp(y, top, top + height))];
  }

  #dragged(event) {
    if (!this.#start) return null;
    const [[x, y], [u, v]] = [this.#start, this.#point(event)];
    const box = [Math.min(x, u), Math.min(y, v), Math.abs(x - u), Math.abs(y - v)];
    return box.slice(2).every((side, axis) => side > LEAST_SHARE * this.#figure.crop[2 + axis]) ? box : null;
  }

  // The smallest part under the pointer.
  #partAt(event) {
    const point = this.#point(event);
    const boxes = this.#parts.map((part) => part.box).filter((box) => holds(box, point));
    return boxes.sort((a, b) => a[2] * a[3] - b[2] * b[3])[0] ?? null;
  }

  #press(event) {
    if (event.key === "Escape") return this.#choose(null);
    const arrow = ARROWS[event.key];
    if (!arrow || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [origin, size] = [this.#figure.crop.slice(0, 2), this.#figure.crop.slice(2)];
    const middle = [...size.map((side, axis) => origin[axis] + (side >> 2)), ...size.map((side) => Math.max(side >> 1, 1))];
    const box = [...(this.#region ?? middle)];
    for (const axis of [0, 1]) {
      const [step, end] = [Math.ceil(STEP_SHARE * size[axis]), origin[axis] + size[axis]];
      if (event.shiftKey) box[2 + axis] = clamp(box[2 + axis] + arrow[axis] * step, step, end - box[axis]);
      else box[axis] = clamp(box[axis] + arrow[axis] * step, origin[axis], end - box[2 + axis]);
    }
    this.#choose(box, KEY_PAUSE_MS);
  }
}
