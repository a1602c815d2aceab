"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const SIGNS = { right: "✓", missing: "−", extra: "✕" };

// Strings among the children become text nodes, so nothing that a model wrote is ever parsed as markup.
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}
const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const card = (title, ...children) => html("div", { class: "card" }, html("h4", {}, title), ...children);

function drawEdge([tip, start, ...curve], [labelAt], label, mark) {
  const end = curve[curve.length - 1];
  const [dx, dy] = [(tip[1] - end[1]) * 0.42, (end[0] - tip[0]) * 0.42];
  const path = svg("path", { d: `M${start} C${curve.join(" ")}` });
  const head = svg("polygon", { points: `${tip} ${[end[0] + dx, end[1] + dy]} ${[end[0] - dx, end[1] - dy]}` });
  const edge = svg("g", { class: `edge ${mark}` }, path, head);
  if (labelAt) {
    edge.append(svg("text", { x: labelAt[0], y: labelAt[1] }, `${SIGNS[mark] ?? ""} ${label.slice(0, 30)}`));
  } else if (mark) {
    const { x, y } = path.getPointAtLength(path.getTotalLength() / 2);
    edge.append(svg("text", { x: x + 11, y, class: "sign" }, SIGNS[mark]));
  }
  return edge;
}

function drawGraph({ nodes, edges, layout }, marks) {
  const names = nodes.map((text) => text || "(no such step)");
  if (layout === undefined) {
    const items = edges.map(([a, b, label], i) =>
      html("li", { class: marks[i] ?? "" }, `${SIGNS[marks[i]] ?? ""} ${names[a]} → ${label && label + " → "}${names[b]}`));
    return html("div", {}, html("p", { class: "note" }, `${nodes.length} nodes and ${edges.length} edges, not drawn.`),
      html("ul", {}, items.slice(0, 500)));
  }
  const { size: [width, height], ...at } = data.layouts[layout];
  const boxes = at.nodes.map(([x, y], i) => svg("foreignObject", { x: x - 90, y: y - 21, width: 180, height: 42 },
    html("div", { class: "node", title: names[i] }, names[i])));
  const arrows = edges.map(([, , label], i) => drawEdge(at.edges[i], at.labels[i], label, marks[i] ?? ""));
  const frame = { class: "graph", role: "img", viewBox: `-16 -4 ${width + 32} ${height + 8}`, width: width + 32 };
  return svg("svg", frame, boxes, arrows);
}

function drawTable({ participants, places }, wrong, other) {
  const same = (a, b) => (a ?? "-").toLowerCase() === (b ?? "-").toLowerCase();
  const rows = places[0].map((_, step) => html("tr", {}, html("th", {}, String(step)), places.map((row, i) => {
    const differs = wrong && !(other && same(row[step], other.places[i][step]));
    return html("td", { class: differs ? wrong : "" }, `${differs ? SIGNS[wrong] + " " : ""}${row[step] ?? "·"}`);
  })));
  return html("table", {}, html("tr", {}, ["step", ...participants].map((name) => html("th", {}, name))), rows);
}

// With `wrong`, what the other figure lacks gets that mark. `shared` says for each edge whether the other has it.
function drawFigure(index, wrong = "", shared = [], other = null) {
  if (index === null) return html("p", { class: "note" }, "Nothing readable.");
  const figure = data.figures[index];
  if (figure.places) return drawTable(figure, wrong, data.figures[other]);
  const malformed = (figure.malformed ?? []).slice(0, 20).map((edge) => html("p", { class: "note" }, `Not an edge: (${edge})`));
  return html("div", {}, figure.nodes.length ? drawGraph(figure, shared.map((has) => (has ? "right" : wrong))) : [], malformed);
}
