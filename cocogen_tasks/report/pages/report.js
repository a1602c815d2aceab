const PAGE = 25;
let shown = [];
let first = 0;
const currentRun = () => data.runs[byId("run").value];
const option = (value, text) => html("option", { value }, text);
const figure = (value) => (Number.isInteger(value) ? String(value) : value.toFixed(3));

function showDetail(sample) {
  const run = currentRun();
  for (const button of byId("list").children) button.setAttribute("aria-current", button.dataset.id === sample.id);
  const legend = data.figures[sample.gold].places
    ? [["missing", "− the gold place, where they differ"], ["extra", "✕ the predicted place"], ["", "· does not exist"], ["", "? unknown place"]]
    : [["right", "── ✓ right"], ["missing", "╌╌ − missing"], ["extra", "┈┈ ✕ extra"]];
  byId("detail").replaceChildren(
    html("h3", {}, data.texts[sample.title]),
    html("div", {}, run.metrics.map((name, i) => html("span", { class: "chip" }, `${name} ${figure(sample.scores[i])}`)),
      sample.faults.map((name) => html("span", { class: "chip fault" }, name))),
    html("div", { class: "legend" }, legend.map(([mark, text]) => html("span", { class: mark }, text))),
    html("div", { class: "pair" },
      card("Gold", drawFigure(sample.gold, "missing", sample.found, sample.answer)),
      card("Predicted", drawFigure(sample.answer, "extra", sample.right, sample.gold))),
    html("div", { class: "pair" },
      card("Query", html("pre", {}, data.texts[sample.query])),
      card("Raw completion", sample.completions.map((text) => html("pre", {}, text)))));
}

function showPage(start) {
  first = start;
  const run = currentRun();
  const metric = byId("order").value ? Math.abs(byId("order").value) - 1 : 0;
  const page = shown.slice(first, first + PAGE);
  byId("list").replaceChildren(...page.map((sample) => {
    const cells = [sample.id, data.texts[sample.title], figure(sample.scores[metric])].map((text) => html("span", {}, text));
    const button = html("button", { "data-id": sample.id }, cells);
    button.onclick = () => showDetail(sample);
    return button;
  }));
  byId("count").textContent = page.length ? `${first + 1}–${first + page.length} of ${shown.length}` : `0 of ${run.samples.length}`;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= shown.length;
  if (page.length) showDetail(page[0]);
  else byId("detail").replaceChildren(html("p", { class: "note" }, "No example matches."));
}

function select() {
  const [fault, order, sought] = [byId("fault").value, Number(byId("order").value), byId("search").value.trim().toLowerCase()];
  const hasFault = ({ faults }) => fault === "" || (fault === "none" ? !faults.length : faults.includes(fault));
  const matches = ({ id, title, query, completions }) => !sought || id.toLowerCase() === sought ||
    [data.texts[title], data.texts[query], ...completions].some((text) => text.toLowerCase().includes(sought));
  shown = currentRun().samples.filter((sample) => hasFault(sample) && matches(sample));
  // The value of `order` is the metric's position from 1, negative for the highest first.
  const metric = Math.abs(order) - 1;
  if (order) shown.sort((a, b) => Math.sign(order) * (a.scores[metric] - b.scores[metric]));
  showPage(0);
}

function refill(menu, options) {
  const before = menu.selectedOptions[0]?.textContent;
  menu.replaceChildren(...options);
  menu.selectedIndex = Math.max(options.findIndex((one) => one.textContent === before), 0);
}

function chooseRun() {
  const run = currentRun();
  const faults = [...new Set(run.samples.flatMap((sample) => sample.faults))].sort();
  refill(byId("fault"), [option("", "all examples"), option("none", "no fault"), ...faults.map((name) => option(name, name))]);
  refill(byId("order"), [option("", "id"),
    ...run.metrics.flatMap((name, i) => [option(i + 1, `${name}, lowest first`), option(-i - 1, `${name}, highest first`)])]);
  select();
}

if (data.runs.length) {
  byId("explorer").hidden = false;
  byId("run").append(...data.runs.map((run, i) => option(i, run.name)));
  byId("run").onchange = chooseRun;
  byId("fault").onchange = byId("order").onchange = byId("search").oninput = select;
  byId("previous").onclick = () => showPage(first - PAGE);
  byId("next").onclick = () => showPage(first + PAGE);
  chooseRun();
}
