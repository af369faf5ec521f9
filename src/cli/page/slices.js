// The slices and their variants as a diagram, and the details of one variant.

const successorsOf = (variant) => [...variant.bodies, ...(variant.next === null ? [] : [variant.next])];

/** Each slice lies below all that lead to it. */
function rowsOf(slices) {
  const leadingTo = slices.map(() => []);
  slices.forEach((slice, number) => {
    for (const to of slice.variants.flatMap(successorsOf)) leadingTo[to].push(number);
  });
  const depths = [];
  const depthOf = (number) => (depths[number] ??= most(leadingTo[number], (from) => depthOf(from) + 1));
  const rows = [];
  slices.forEach((_, number) => (rows[depthOf(number)] ??= []).push(number));
  return rows;
}

function variantCard(slice, variant, shown) {
  const isItsOwn = (line) => slice.variants.some((other) => !other.guard.includes(line));
  const own = variant.guard.filter(isItsOwn);
  const card = html("button", { class: "variant", onclick: () => shown.set(variant) },
    html("b", {}, `variant ${slice.variants.indexOf(variant)}`),
    html("span", {}, `${counted(variant.hits, "hit")}, ${counted(variant.kernels.length, "kernel")}, ` +
      `${size(variant.arena_bytes)} of arena`),
    list(atMost(4, own)),
    variant.ends.slice(0, 1).map((reason) => html("span", { class: "brief" }, `ends because ${reason}`)));
  shown.watch((value) => card.setAttribute("aria-pressed", value === variant));
  return card;
}

function diagram(slices, shown) {
  const cards = new Map(slices.flatMap((slice) =>
    slice.variants.map((variant) => [variant, variantCard(slice, variant, shown)])));
  const boxes = slices.map((slice, number) =>
    html("div", { class: "slice" },
      html("header", {}, html("b", {}, `slice ${number}`), html("span", {}, `, from ${slice.start}`)),
      html("div", { class: "misses" }, list(slice.misses.map((miss) => `miss: ${miss}`))),
      html("div", { class: "variants" }, slice.variants.map((variant) => cards.get(variant)))));
  const arrows = svg("g");
  const head = svg("marker", { id: "head", markerWidth: 6, markerHeight: 6, refX: 6, refY: 3, orient: "auto" },
    svg("path", { d: "M0 0L6 3L0 6Z" }));
  const whole = html("div", { class: "diagram" },
    rowsOf(slices).map((row) => html("div", {}, row.map((number) => boxes[number]))), svg("svg", {}, head, arrows));

  function arrow(variant, to) {
    const [origin, source, target] = [whole, cards.get(variant), boxes[to]].map((item) => item.getBoundingClientRect());
    const middle = (source.left + source.right) / 2;
    const [x0, x1] = [middle, Math.min(Math.max(middle, target.left + 40), target.right - 40)].map((x) => x - origin.x);
    const [y0, y1] = [source.bottom - origin.y, target.top - origin.y];
    return svg("path", {
      class: to === variant.next ? "next" : "body", "marker-end": "url(#head)",
      d: `M${x0} ${y0}V${y1 - 40}C${x0} ${y1 - 15} ${x1} ${y1 - 30} ${x1} ${y1}`,
    });
  }
  const arrowsFrom = (variant) => successorsOf(variant).map((to) => arrow(variant, to));
  new ResizeObserver(() => arrows.replaceChildren(...[...cards.keys()].flatMap(arrowsFrom))).observe(whole);
  return whole;
}

function variantDetails(slices, variant) {
  const number = slices.findIndex((slice) => slice.variants.includes(variant));
  const chosen = new Shared();
  const titled = (title, lines) => (lines.length > 0 ? [html("h3", {}, title), list(lines)] : []);
  const steps = axisUpTo(variant.kernels.length, (position) => `#${digits(position, 6)}`, 1);
  return section("variant", `Slice ${number}, variant ${slices[number].variants.indexOf(variant)}`,
    `${size(variant.code_bytes)} of code. It serves every call that passes its guard.`,
    html("div", { class: "guard" }, titled("Guard", variant.guard)),
    titled("Ends because", variant.ends),
    titled("Specialised for", variant.specializations),
    html("h3", {}, "The arena, kernel by kernel, for the sizes that it was compiled on"),
    panel(arenaChart(variant, (buffer) => [buffer.first_kernel, buffer.last_kernel + 1], steps, chosen),
      legend(variant.kernels)),
    html("h3", {}, "Kernels"),
    kernelTable(variant.kernels, [], chosen));
}
