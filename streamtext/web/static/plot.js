// A chart over time, as SVG at the size of its box.

import { tint } from "./dom.js";

const LEFT = 38, TOP = 9, BOTTOM = 18;
const GAP_S = 4;

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// The least round number, with a round half, that is not under `value`.
export function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 2, 4, 6, 8, 10].map((n) => n * unit).find((top) => top >= Math.max(value, 2));
}

export class Plot {
  constructor(box, { now, span, low = 0, high, format, title }) {
    const width = box.clientWidth - 1, height = box.clientHeight;
    this.x = (time) => Math.max(LEFT, width - ((now - time) / span) * (width - LEFT));
    this.y = (value) => TOP + ((high - value) / (high - low)) * (height - TOP - BOTTOM);
    this.low = low;
    this.svg = shape("svg", { role: "img", "aria-label": title });
    for (const value of [low, (low + high) / 2, high]) {
      const y = this.y(value);
      this.add("line", { class: "grid", x1: LEFT, x2: width, y1: y, y2: y });
      this.add("text", { x: LEFT - 6, y: y + 4, "text-anchor": "end" }, format(value));
    }
    this.add("text", { x: LEFT, y: height - 2 }, span < 60 ? `${span} s ago` : `${span / 60} min ago`);
    this.add("text", { x: width, y: height - 2, "text-anchor": "end" }, "now");
    box.replaceChildren(this.svg);
  }

  add(tag, attributes, ...children) {
    return this.svg.appendChild(shape(tag, attributes, ...children));
  }

  path(points) {
    return points.map(([time, value]) => `${this.x(time).toFixed(1)} ${this.y(value).toFixed(1)}`).join("L");
  }

  // It breaks where a value is unknown, or the service recorded nothing.
  line(points, colour, dashed = false) {
    let run = [];
    for (const point of [...points, [Infinity, null]]) {
      const known = point[1] !== null && point[1] !== undefined;
      if (run.length && (!known || point[0] - run.at(-1)[0] > GAP_S)) {
        this.stretch(run, colour, dashed);
        run = [];
      }
      if (known) run.push(point);
    }
  }

  stretch(points, colour, dashed) {
    const floor = [points.at(-1), points[0]].map(([time]) => [time, this.low]);
    tint(this.add("path", { class: "area", d: `M${this.path([...points, ...floor])}Z` }), colour);
    tint(this.add("path", { class: dashed ? "line dashed" : "line", d: `M${this.path([points[0], ...points])}` }), colour);
  }

  block(from, to, bottom, top, colour) {
    const [x, y] = [this.x(from), this.y(top)];
    const size = { width: Math.max(this.x(to) - x - 1, 0.5), height: this.y(bottom) - y };
    tint(this.add("rect", { class: "band", x, y, ...size }), colour);
  }

  mark(time) {
    const x = this.x(time);
    this.add("line", { class: "drift", x1: x, x2: x, y1: TOP, y2: this.y(this.low) });
  }
}
