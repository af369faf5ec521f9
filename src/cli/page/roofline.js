// The rate of each kernel with products, against its arithmetic intensity and the machine's two limits.

function roofline({ kernels, seconds, peak_flops: peak, peak_bandwidth: bandwidth }, chosen) {
  const plotted = kernels.filter((kernel) => kernel.flops > 0 && kernel.seconds > 0);
  if (plotted.length === 0) return html("p", {}, "No kernel has products.");
  const rateOf = (kernel) => kernel.flops / kernel.seconds;
  const intensityOf = (kernel) => kernel.flops / kernel.bytes;  // Infinite if all that it touches is scratch.
  const ridge = peak / bandwidth;

  /** A scale that holds these values, and its ticks. */
  function logScale(values, from, to) {
    const powers = values.filter(Number.isFinite).map(Math.log10).sort((a, b) => a - b);
    const [low, high] = [powers[0] - 0.2, powers.at(-1) + 0.2];
    const place = (value) => from + Math.min((Math.log10(value) - low) / (high - low), 1) * (to - from);
    const multiples = high - low > 3 ? [1] : [1, 2, 5];
    const round = ticks(Math.floor(low), high, Infinity, 1).flatMap((power) => multiples.map((m) => m * 10 ** power));
    return [place, round.filter((value) => 10 ** low <= value && value <= 10 ** high), 10 ** low];
  }
  const [left, right, top, bottom] = [56, 560, 14, 300];
  const [toX, intensities, leastIntensity] = logScale([ridge / 2, ridge * 2, ...plotted.map(intensityOf)], left, right);
  const [toY, rates, leastRate] = logScale([peak, peak / 4, ...plotted.map(rateOf)], bottom, top);
  const foot = Math.max(leastIntensity, leastRate / bandwidth);

  const dots = plotted.sort((a, b) => b.seconds - a.seconds).map((kernel) => {
    const intensity = kernel.bytes > 0 ? `${digits(intensityOf(kernel))} FLOP a byte` : "all within its chain";
    const dot = svg("circle", {
      cx: toX(intensityOf(kernel)), cy: toY(rateOf(kernel)), r: 2.5 + 18 * Math.sqrt(kernel.seconds / seconds),
      style: colored(kernel.kind),
      onpointermove: (event) =>
        showTip(event, [`${giga(rateOf(kernel))} GFLOP/s, ${intensity}, ${duration(kernel.seconds)}`, ...kernel.nodes]),
      onpointerleave: (event) => showTip(event),
      onclick: () => chosen.toggle(kernel),
    });
    chosen.watch((value) => dot.classList.toggle("chosen", value === kernel));
    return dot;
  });
  const text = (x, y, anchor, label, more = {}) => svg("text", { x, y, "text-anchor": anchor, ...more }, label);
  return svg("svg", { class: "roofline", viewBox: "0 0 584 340", role: "img", "aria-label": "Roofline plot" },
    intensities.map((x) => [
      svg("line", { class: "grid", x1: toX(x), x2: toX(x), y1: top, y2: bottom }),
      text(toX(x), bottom + 16, "middle", digits(x)),
    ]),
    rates.map((y) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: toY(y), y2: toY(y) }),
      text(left - 6, toY(y) + 4, "end", giga(y)),
    ]),
    text((left + right) / 2, bottom + 34, "middle", "FLOP a byte"),
    text(-(top + bottom) / 2, 12, "middle", "GFLOP/s", { transform: "rotate(-90)" }),
    svg("polyline", {
      class: "roof",
      points: [[toX(foot), toY(foot * bandwidth)], [toX(ridge), toY(peak)], [right, toY(peak)]].join(" "),
    }),
    text(right - 4, toY(peak) - 8, "end", `${giga(peak)} GFLOP/s, ${giga(bandwidth)} GB/s`),
    dots);
}
