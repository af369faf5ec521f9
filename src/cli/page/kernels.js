// Kernels as a table that sorts, and added up by what they compute.

const operatorsOf = (kernel) => [...new Set(kernel.nodes.map((node) => node.split(" ")[0]))];

/** One line, and all the nodes once the row is chosen. */
const nodesCell = (kernel) => [
  html("div", { class: "brief" }, operatorsOf(kernel).join(", "), " ",
    html("span", { class: "names" }, kernel.nodes[0]?.replace(/^\S+ /, "") ?? "")),
  list(kernel.nodes),
];

/** A column is [title, value, format]. The chain, the kind and the nodes follow those given. */
function kernelTable(kernels, given, chosen, firstOrder = 0) {
  const numbers = new Map(kernels.map((kernel, number) => [kernel, number]));
  const columns = [
    ["#", (kernel) => numbers.get(kernel), String],
    ...given,
    ["chain", (kernel) => kernel.chain, String],
    ["kind", (kernel) => kernel.kind, (kind) => kindLabel(kind)],
    ["nodes", (kernel) => kernel.nodes.join(", "), (_, kernel) => nodesCell(kernel)],
  ];
  const rows = new Map(kernels.map((kernel) => [
    kernel,
    html("tr", { onclick: () => chosen.toggle(kernel) },
      columns.map(([, value, format]) => html("td", {}, format(value(kernel), kernel)))),
  ]));
  const body = html("tbody");
  const headings = columns.map(([title], column) =>
    html("th", {}, html("button", { onclick: () => sortBy(column) }, title)));
  const scroller = html("div", { class: "panel scroll" },
    html("table", {}, html("thead", {}, html("tr", {}, headings)), body));

  function sortBy(column) {
    const value = columns[column][1];
    const sign = given.includes(columns[column]) ? -1 : 1;  // The largest measurement comes first.
    const order = (a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b)));
    for (const kernel of [...kernels].sort(order)) body.append(rows.get(kernel));
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  }
  sortBy(firstOrder);

  chosen.watch((kernel) => {
    for (const [its, row] of rows) row.classList.toggle("chosen", its === kernel);
    const row = rows.get(kernel);
    if (row && !row.matches(":hover")) scroller.scrollTop = row.offsetTop - scroller.clientHeight / 3;
  });
  return scroller;
}

function timedKernelTable({ kernels, seconds, peak_flops, peak_bandwidth }, chosen) {
  const perSecond = (amount) => (kernel) => (kernel.seconds > 0 ? amount(kernel) / kernel.seconds : 0);
  const leastTime = (kernel) => Math.max(kernel.flops / peak_flops, kernel.bytes / peak_bandwidth);
  return kernelTable(kernels, [
    ["time", (kernel) => kernel.seconds, (time) => duration(time)],
    ["share", (kernel) => kernel.seconds / seconds, percent],
    ["GFLOP/s", perSecond((kernel) => kernel.flops), giga],
    ["GB/s", perSecond((kernel) => kernel.bytes), giga],
    ["limit", perSecond(leastTime), (share) => `${Math.round(100 * share)}%`],
    ["threads", (kernel) => kernel.threads, String],
  ], chosen, 1);
}

/** Kernels of the same kind and operators are added up, so a model's repeated layers show as one. */
function timeByOperators({ kernels, seconds }) {
  const groups = new Map();
  for (const kernel of kernels) {
    const key = [kernel.kind, ...operatorsOf(kernel)].join();
    if (!groups.has(key)) groups.set(key, { kind: kernel.kind, operators: operatorsOf(kernel), seconds: 0, count: 0 });
    groups.get(key).seconds += kernel.seconds;
    groups.get(key).count += 1;
  }
  const largest = [...groups.values()].sort((a, b) => b.seconds - a.seconds).slice(0, 13);
  return largest.map((group) =>
    html("div", { class: "bar" },
      html("span", { class: "brief", title: group.operators.join(", ") }, group.operators.join(", ") || group.kind),
      html("i", { style: `${colored(group.kind)}; width: ${(30 * group.seconds) / largest[0].seconds}%` }),
      html("span", {}, `${percent(group.seconds / seconds)} in ${group.count}`)));
}
