// Charts of boxes along a time axis that zooms: the timeline, and the arena.

/** Round positions from `low` to `high`, about `count` of them. */
function ticks(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((multiple) => multiple * decade >= rough) * decade;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/**
 * A box is {x0, x1, y0, y1, kernel, isPale, describe}. `axis` is {end, range, label, leastStep}, and charts with
 * the same one zoom together. `rows` are pairs of a height and its label.
 */
function boxChart({ boxes, axis, top, rows, height, chosen, name }) {
  const canvas = html("canvas", { style: `height: ${height}px`, role: "img", "aria-label": name });
  const margin = { left: 72, right: 8, top: 8, bottom: 22 };
  let drag = null;

  const pixelsPerUnit = ([from, to]) => (canvas.clientWidth - margin.left - margin.right) / (to - from);
  const toY = (y) => margin.top + (1 - y / top) * (height - margin.top - margin.bottom);
  const horizontal = () => {
    const [from, scale] = [axis.range.value[0], pixelsPerUnit(axis.range.value)];
    return (x) => margin.left + (x - from) * scale;
  };

  function draw() {
    const width = canvas.clientWidth;
    if (width === 0) return;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(canvas);
    const colors = {};
    const use = (color, alpha = 1) => {
      pen.fillStyle = colors[color] ??= style.getPropertyValue(`--${color}`);
      pen.globalAlpha = alpha;
    };
    const toX = horizontal();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    pen.textAlign = "right";
    use("faint");
    for (const [y, label] of rows) pen.fillText(label, margin.left - 8, toY(y));
    pen.textAlign = "center";
    for (const x of ticks(...axis.range.value, width / 120, axis.leastStep)) {
      use("line");
      pen.fillRect(toX(x), margin.top, 1, toY(0) - margin.top + 4);
      use("faint");
      const label = axis.label(x);
      if (toX(x) + pen.measureText(label).width / 2 < width) pen.fillText(label, toX(x), height - 8);
    }

    pen.rect(margin.left, 0, width - margin.left - margin.right, height);
    pen.clip();
    const withGap = (extent) => (extent > 4 ? extent - 1 : Math.max(extent, 0.3));
    for (const { x0, x1, y0, y1, kernel, isPale } of boxes) {
      const isDimmed = chosen.value !== undefined && chosen.value !== kernel;
      use(kernel.kind, isDimmed ? 0.15 : isPale ? 0.5 : 1);
      pen.fillRect(toX(x0), toY(y1), withGap(toX(x1) - toX(x0)), withGap(toY(y0) - toY(y1)));
    }
    use("ink", 0.2);
    if (drag) pen.fillRect(drag.from, 0, drag.to - drag.from, toY(0));
  }

  function boxAt({ offsetX: x, offsetY: y }) {
    const toX = horizontal();
    const within = (slack) => (box) =>
      toX(box.x0) - slack <= x && x <= toX(box.x1) + slack && toY(box.y1) - slack <= y && y <= toY(box.y0) + slack;
    return x < margin.left ? undefined : boxes.findLast(within(0)) ?? boxes.findLast(within(2));
  }

  function release(event) {
    if (!drag) return;
    const ends = [drag.from, event.offsetX].sort((a, b) => a - b).map((x) => Math.max(x - margin.left, 0));
    const range = axis.range.value;
    drag = null;
    if (ends[1] - ends[0] < 4) return chosen.toggle(boxAt(event)?.kernel);
    const [from, to] = ends.map((x) => range[0] + x / pixelsPerUnit(range));
    axis.range.set([from, Math.max(to, from + axis.leastStep)]);
  }

  axis.range.watch(draw);
  chosen.watch(draw);
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  return fill(canvas, {
    onpointerdown: (event) => (drag = { from: event.offsetX, to: event.offsetX }),
    onpointermove: (event) => {
      showTip(event, drag ? [] : boxAt(event)?.describe());
      if (!drag) return;
      drag.to = event.offsetX;
      draw();
    },
    onpointerup: release,
    onpointerleave: (event) => {
      showTip(event);
      release(event);
    },
    ondblclick: () => axis.range.set([0, axis.end]),
  }, []);
}

const axisUpTo = (end, label, leastStep) => ({ end, label, leastStep, range: new Shared([0, end]) });

function timelineChart({ events, kernels }, axis, chosen) {
  const threads = most(events, ([, thread]) => thread) + 1;
  const boxes = events.map(([number, thread, x0, x1]) => {
    const kernel = kernels[number];
    const describe = () => [`${kernel.kind}, ${duration(x1 - x0)} of ${duration(kernel.seconds)}`, ...kernel.nodes];
    return { x0, x1, y0: threads - thread - 0.9, y1: threads - thread - 0.1, kernel, describe };
  });
  const rows = Array.from({ length: threads }, (_, thread) => [threads - thread - 0.5, `thread ${thread}`]);
  const height = 30 + threads * (threads > 8 ? 18 : 40);
  return boxChart({ boxes, axis, top: threads, rows, height, chosen, name: "The kernels on each thread, over time" });
}

/** `lifeOf` gives the two ends of a buffer's life on the axis. */
function arenaChart({ buffers, kernels }, lifeOf, axis, chosen) {
  const top = most(buffers, (buffer) => buffer.offset + buffer.bytes);
  if (top === 0) return html("p", {}, "No kernel needs a temporary.");
  const boxes = buffers.map((buffer) => {
    const [x0, x1] = lifeOf(buffer);
    const [kernel, last] = [kernels[buffer.first_kernel], kernels[buffer.last_kernel]];
    const describe = () => [
      `${size(buffer.bytes)}${buffer.is_scratch ? " of scratch" : ""}, at ${size(buffer.offset)}`,
      `written by ${kernel.nodes.at(-1) ?? kernel.kind}`,
      `last used by ${last.nodes.at(-1) ?? last.kind}`,
    ];
    return { x0, x1, y0: buffer.offset, y1: buffer.offset + buffer.bytes, kernel, isPale: buffer.is_scratch, describe };
  });
  const rows = [0, 0.25, 0.5, 0.75, 1].map((share) => [share * top, size(Math.round(share * top))]);
  return boxChart({ boxes, axis, top, rows, height: 220, chosen, name: "The buffers in the arena, over time" });
}
