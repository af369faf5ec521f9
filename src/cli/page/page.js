// The page, from top to bottom.

function figures({ slices, profile }) {
  const variants = slices.flatMap((slice) => slice.variants);
  const shown = [
    ...(profile ? [
      ["a call", duration(profile.seconds)],
      ["between kernels", duration(profile.seconds_between_kernels)],
      ["GFLOP/s", giga(sum(profile.kernels, (kernel) => kernel.flops) / profile.seconds) || "0"],
    ] : []),
    ["slices", slices.length],
    ["variants", variants.length],
    ["recent misses", sum(slices, (slice) => slice.misses.length)],
    ["kernels", sum(variants, (variant) => variant.kernels.length)],
    ["of code", size(sum(variants, (variant) => variant.code_bytes))],
  ];
  return html("div", { class: "figures" },
    shown.map(([label, value]) => html("div", {}, html("b", {}, String(value)), label)));
}

function profileSections(profile) {
  const chosen = new Shared();
  const time = axisUpTo(profile.seconds, (seconds) => (seconds > 0 ? duration(seconds, 7) : "0"), 1e-8);
  return [
    section("timeline", "Timeline",
      "The call that took the median time. Drag to zoom, double-click to zoom out, " +
      "and click a kernel to find it in every view.",
      panel(timelineChart(profile, time, chosen), legend(profile.kernels))),
    section("arena", "Arena",
      "Where each temporary lies, in the colour of the kernel that writes it. " +
      "Pale ones are scratch, which stays within its chain.",
      panel(arenaChart(profile, (buffer) => [buffer.start, buffer.end], time, chosen))),
    html("div", { class: "columns" },
      section("roofline", "Roofline", "Kernels with products. A larger dot takes more of the call.",
        panel(roofline(profile, chosen))),
      section("operators", "Time by operators", "Kernels that fuse the same operators, added up.",
        panel(timeByOperators(profile)))),
    section("kernels", "Kernels",
      "A kernel's time is the mean over its threads. " +
      "Its limit is the higher of its two rates, as a share of the machine's.",
      timedKernelTable(profile, chosen)),
  ];
}

function sliceSections(slices) {
  const shown = new Shared();
  const details = html("div");
  const overview = section("slices", "Slices and variants",
    "A call tries a slice's variants in order, and each shows the conditions that set it apart. " +
    "A dashed arrow leads to the body of a loop. Click a variant for its details.",
    diagram(slices, shown));
  shown.watch((variant) => details.replaceChildren(variantDetails(slices, variant)));
  const first = slices.flatMap((slice) => slice.variants)[0];
  if (first) shown.set(first);
  return [overview, details];
}

const data = JSON.parse(document.getElementById("data").textContent);
const name = data.model.split("/").at(-1);
document.title = `${name} · rabbet ${data.profile ? "profile" : "explain"}`;
fill(document.querySelector("main"), {}, [
  html("h1", {}, name),
  data.model === name ? [] : html("p", {}, data.model),
  figures(data),
  data.profile ? profileSections(data.profile) : [],
  sliceSections(data.slices),
]);
