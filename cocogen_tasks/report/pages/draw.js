"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const MARKS = { "-": "", r: "right", w: "wrong", m: "missing", x: "extra", u: "unscored" };
const SIGNS = { "": "", right: "✓", wrong: "≠", missing: "−", extra: "✕", unscored: "~" };
const NARROWEST_NODE = 104; // pixels
const LANE = 7;
const USUAL_LANES = 6;
const TRACK = 6;

// Strings among the children become text nodes, so nothing that a model wrote is ever parsed as markup.
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}
const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}) => build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, []);
const card = (title, ...children) => html("section", { class: "card" }, html("h4", {}, title), ...children);
const note = (...children) => html("p", { class: "note" }, ...children);
// A long name may break after a dot or an underscore, and not inside a word.
const breakable = (text) => text.split(/(?<=[._\]])/).flatMap((part) => [part, html("wbr")]);
const pointAt = (pointed, part) => (pointed?.has(part) ? " pointed" : "");
const signed = (mark, text) => `${SIGNS[mark]} ${text}`.trim();

// A drawing is a figure's position and a letter for the mark of each of its parts.
function graphOf([position, letters], pointed = new Set()) {
  const { nodes, edges } = data.figures[position];
  return {
    nodes: nodes.map((text, i) => ({ text: data.texts[text], mark: MARKS[letters[i]], point: pointAt(pointed, i) })),
    edges: edges.map(([a, b, text], i) => ({ a, b, text: data.texts[text], mark: MARKS[letters[nodes.length + i]], point: pointAt(pointed, nodes.length + i) })),
  };
}

// Each node stands below all that lead to it, and a root just above its first use. An edge that closes a cycle goes up.
function layersOf({ nodes, edges }) {
  const targets = nodes.map(() => []);
  for (const { a, b } of edges) targets[a].push(b);
  const reached = new Set(edges.map(({ b }) => b));
  const [order, seen] = [[], new Set()];
  const visit = (node) => {
    if (seen.has(node)) return;
    seen.add(node);
    targets[node].forEach(visit);
    order.unshift(node);
  };
  [...nodes.keys()].reverse().sort((a, b) => reached.has(a) - reached.has(b)).forEach(visit);
  const [depth, done] = [nodes.map(() => 0), new Set()];
  for (const node of order) {
    done.add(node);
    for (const b of targets[node]) if (!done.has(b)) depth[b] = Math.max(depth[b], depth[node] + 1);
  }
  const layers = [];
  for (const node of order) {
    if (!reached.has(node) && targets[node].length) depth[node] = Math.min(...targets[node].map((b) => depth[b])) - 1;
    (layers[depth[node]] ??= []).push(node);
  }
  // From the bottom up, a node stands above those that it leads to, so that few edges cross.
  const across = new Map();
  for (const layer of layers.filter(Boolean).reverse()) {
    const wanted = (node) => targets[node].reduce((sum, b) => sum + (across.get(b) ?? 0.5), 0) / (targets[node].length || 1);
    layer.sort((a, b) => wanted(a) - wanted(b)).forEach((node, i) => across.set(node, (i + 0.5) / layer.length));
  }
  return layers.filter(Boolean);
}

// An edge that skips rows goes down the margin. It has a lane there, and a track in two gaps between rows, all to itself.
function detoursOf(edges, rowOf, rowCount) {
  const [lanes, leaving, entering] = [[], Array(rowCount + 1).fill(0), Array(rowCount + 1).fill(0)];
  const gapsOf = ({ a, b }) => [rowOf.get(a) + 1, rowOf.get(b)];
  const lengthOf = (edge) => Math.abs(gapsOf(edge)[0] - gapsOf(edge)[1]);
  const routes = new Map();
  for (const edge of edges.filter(lengthOf).sort((x, y) => lengthOf(x) - lengthOf(y))) {
    const [from, to] = gapsOf(edge);
    const span = [Math.min(from, to), Math.max(from, to)];
    let lane = lanes.findIndex((taken) => taken.every(([top, bottom]) => bottom < span[0] || top > span[1]));
    if (lane < 0) lane = lanes.push([]) - 1;
    lanes[lane].push(span);
    routes.set(edge, { lane, out: leaving[from]++, into: entering[to]++ });
  }
  return { routes, lanes: lanes.length, tracks: leaving.map((count, gap) => count + entering[gap]) };
}

// Nodes and labels are ordinary text that wraps, so nothing is ever scaled down or cut. Only the lines are drawn.
function layOut(frame, graph) {
  const perRow = Math.max(1, Math.floor((frame.clientWidth - USUAL_LANES * LANE) / NARROWEST_NODE));
  const rows = layersOf(graph).flatMap((layer) =>
    Array.from({ length: Math.ceil(layer.length / perRow) }, (_, i) => layer.slice(i * perRow, (i + 1) * perRow)));
  const rowOf = new Map(rows.flatMap((row, i) => row.map((node) => [node, i])));
  const boxes = graph.nodes.map(({ text, mark, point }) => html("div", { class: `node ${mark}${point}` }, signed(mark, text)));
  const heads = graph.edges.map(({ text, mark, point }) => html("span", { class: `head ${mark}${point}` }, signed(mark, text)));
  const arriving = graph.nodes.map(() => []);
  // Edges arrive from left to right as their sources stand, after those that come from the margin.
  const across = ({ a, b }) => (rowOf.get(b) === rowOf.get(a) + 1 ? rows[rowOf.get(a)].indexOf(a) : -1);
  for (const [i, { b }] of [...graph.edges.entries()].sort(([, x], [, y]) => across(x) - across(y))) arriving[b].push(heads[i]);
  const cell = (node) => html("div", { class: "cell" }, html("div", { class: "heads" }, arriving[node]), boxes[node]);
  const layers = rows.map((row) => html("div", { class: "layer" }, row.map(cell)));
  const lines = svg("svg");
  const { routes, lanes, tracks } = detoursOf(graph.edges, rowOf, rows.length);
  const lane = Math.min(LANE, (0.4 * frame.clientWidth) / (lanes || 1));
  frame.style.paddingLeft = `${lanes * lane}px`;
  frame.style.paddingBlock = `${10 + TRACK * tracks[0]}px ${10 + TRACK * tracks[rows.length]}px`;
  layers.slice(1).forEach((layer, i) => (layer.style.marginTop = `${20 + TRACK * tracks[i + 1]}px`));
  frame.replaceChildren(lines, ...layers);

  const origin = frame.getBoundingClientRect();
  const place = (element) => {
    const { left, top, width, bottom } = element.getBoundingClientRect();
    return { x: left - origin.left + width / 2, top: top - origin.top, bottom: bottom - origin.top };
  };
  lines.append(...graph.edges.map((edge, i) => {
    const [from, to] = [place(boxes[edge.a]), place(heads[i])];
    const above = place(layers[rowOf.get(edge.b)]).top;
    let path = `M${from.x},${from.bottom} C${from.x},${from.bottom + 16} ${to.x},${above - 16} ${to.x},${above}`;
    if (routes.has(edge)) {
      const route = routes.get(edge);
      const [start, margin] = [from.x - 10 - 4 * (route.out % 8), (lanes - 1 - route.lane) * lane + 1];
      path = `M${start},${from.bottom} V${from.bottom + TRACK * (route.out + 1)} H${margin} V${above - TRACK * (route.into + 1)} H${to.x}`;
    }
    return svg("path", { class: `edge ${edge.mark}${edge.point}`, d: `${path} V${to.top}` });
  }));
}

function edgeText({ nodes }, { a, b, text }) {
  return [nodes[a].text, text, nodes[b].text].filter(Boolean).join(" → ");
}

function graphAsText(graph) {
  const joined = new Set(graph.edges.flatMap(({ a, b }) => [a, b]));
  const lines = [
    ...graph.edges.map((edge) => [edge.mark, edgeText(graph, edge)]),
    ...graph.nodes.filter(({ mark }, i) => !joined.has(i) || (mark && mark !== "right")).map(({ mark, text }) => [mark, text]),
  ];
  const items = lines.map(([mark, text]) => html("li", { class: mark }, mark ? `${mark}: ${text}` : text));
  return html("details", { class: "as-text" }, html("summary", {}, "As text"), html("ul", {}, items));
}

const drawings = new WeakMap();
const resized = new ResizeObserver((entries) => requestAnimationFrame(() => {
  for (const { target } of entries) {
    if (!target.isConnected) resized.unobserve(target);
    else if (target.dataset.width !== String(target.clientWidth)) redraw(target);
  }
}));
function redraw(frame) {
  frame.dataset.width = frame.clientWidth;
  layOut(frame, drawings.get(frame));
}

// Call this once the graphs in it are in the page, where they can be measured.
function drawGraphsIn(parent) {
  for (const frame of parent.querySelectorAll(".graph")) {
    redraw(frame);
    resized.observe(frame);
  }
}

const notesOf = ([position]) => (data.figures[position].notes ?? []).slice(0, 20).map((text) => note(data.texts[text]));
const isTable = (drawing) => Boolean(drawing && data.figures[drawing[0]].rows);

const isList = (drawing) => Boolean(drawing && data.figures[drawing[0]].values);

// A document, with a row for each value. Where it differs from the gold one, that stands beside it.
function drawList([position, letters], pointed) {
  const hasGold = /[wmx]/.test(letters);
  const rows = data.figures[position].values.map((texts, i) => {
    const [[path, value, gold], mark] = [texts.map((text) => data.texts[text]), MARKS[letters[i]]];
    const [shown, wanted] = [mark === "missing" ? "missing" : value, mark === "extra" ? "none" : gold];
    return html("tr", {}, html("th", { scope: "row" }, breakable(path)), html("td", { class: mark + pointAt(pointed, i) }, signed(mark, shown)), hasGold ? html("td", {}, wanted) : []);
  });
  const heads = ["Field", "Value", ...(hasGold ? ["Gold"] : [])].map((text) => html("th", { scope: "col" }, text));
  return [...(rows.length ? [html("table", { class: "values" }, html("tr", {}, heads), rows)] : []), ...notesOf([position])];
}

function drawGraph(drawing, pointed) {
  if (!drawing) return [note("Nothing readable.")];
  if (isList(drawing)) return drawList(drawing, pointed);
  const graph = graphOf(drawing, pointed);
  const label = `A graph of ${graph.nodes.length} nodes and ${graph.edges.length} edges. It follows as text.`;
  const frame = html("div", { class: "graph", role: "img", "aria-label": label });
  drawings.set(frame, graph);
  return [frame, graphAsText(graph), ...notesOf(drawing)];
}

// Several tables as one, so that they stay in line: a block for each row, and a column for each table.
function drawTables(names, tables, pointed = [], marksDifferences = false) {
  const first = tables.find(Boolean);
  const { columns, rows } = data.figures[first[0]];
  const cell = (table, row, column, at) => {
    if (!table) return html("td", {});
    const mark = MARKS[table[1][row * columns.length + column]];
    return html("td", { class: mark + pointAt(pointed[at], row * columns.length + column) }, signed(mark, data.texts[data.figures[table[0]].rows[row][column + 1]]));
  };
  const textsAt = (row, column) => tables.filter(Boolean).map(([position]) => data.figures[position].rows[row][column + 1]);
  const differs = (row, column) => marksDifferences && new Set(textsAt(row, column)).size > 1;
  const blocks = rows.map(([heading], row) => html("tbody", {},
    html("tr", {}, html("th", { scope: "rowgroup", colspan: names.length + 1 }, data.texts[heading])),
    columns.map((name, column) =>
      html("tr", differs(row, column) ? { class: "differs" } : {}, html("th", { scope: "row" }, data.texts[name]), tables.map((table, at) => cell(table, row, column, at))))));
  const heads = names.map((name, i) => html("th", { scope: "col" }, tables[i] ? name : `${name}: Nothing readable.`));
  const key = [...notesOf(first).slice(-1), ...(marksDifferences ? [note("A shaded row is one in which the two differ.")] : [])];
  return [...key, html("table", { class: "places" }, html("thead", {}, html("tr", {}, html("td"), heads)), blocks)];
}
