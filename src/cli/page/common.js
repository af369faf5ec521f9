// Elements, units and the tip. Every string becomes a text node, so a model's names are never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity));
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const section = (id, title, note, ...content) =>
  html("section", { id }, html("h2", {}, title), html("p", {}, note), content);
const panel = (...content) => html("div", { class: "panel" }, content);
const list = (lines) => html("ul", {}, lines.map((line) => html("li", {}, line)));
const colored = (kind) => `--color: var(--${kind})`;
const kindLabel = (kind, text = kind) => html("span", { class: "kind", style: colored(kind) }, text);
const legend = (kernels) =>
  html("div", { class: "legend" }, [...new Set(kernels.map((kernel) => kernel.kind))].map((kind) => kindLabel(kind)));

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const most = (items, value) => items.reduce((highest, item) => Math.max(highest, value(item)), 0);
const atMost = (count, lines) =>
  lines.length > count + 1 ? [...lines.slice(0, count), `and ${lines.length - count} more`] : lines;

const digits = (value, count = 3) => String(Number(value.toPrecision(count)));
const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const giga = (rate) => (rate > 0 ? digits(rate / 1e9) : "");

function inUnits(value, base, units, count) {
  const power = Math.min(Math.max(Math.floor(Math.log(value) / Math.log(base)), 0), units.length - 1);
  const scaled = value / base ** power;
  return `${digits(scaled, scaled < 1000 ? count : Math.max(count, 4))} ${units[power]}`;
}
const duration = (seconds, count = 3) => inUnits(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"], count);
const size = (bytes) => inUnits(bytes, 1024, ["B", "KiB", "MiB", "GiB"], 3);

const tip = document.getElementById("tip");

/** Shows a heading and some lines beside the pointer, or with none, hides the tip. */
function showTip(event, [heading, ...lines] = []) {
  tip.hidden = heading === undefined;
  if (tip.hidden) return;
  tip.replaceChildren(html("b", {}, heading), list(atMost(10, lines)));
  tip.style.left = tip.style.top = 0;  // At an edge it would wrap, and measure narrower.
  const beside = (at, extent, room) => `${at + 14 + extent > room ? Math.max(at - 14 - extent, 0) : at + 14}px`;
  const { offsetWidth, offsetHeight } = tip;
  tip.style.left = beside(event.clientX, offsetWidth, document.documentElement.clientWidth);
  tip.style.top = beside(event.clientY, offsetHeight, innerHeight);
}

/** A value that several views show. */
class Shared {
  watchers = [];
  constructor(value) { this.value = value; }
  watch(watcher) { this.watchers.push(watcher); }
  set(value) {
    this.value = value;
    for (const watcher of this.watchers) watcher(value);
  }
  toggle(value) { this.set(value === this.value ? undefined : value); }
}
