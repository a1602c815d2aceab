const PAGE = 25;
const MENUS = ["set", "show", "sort", "search"];
const option = (value, text) => html("option", { value }, text);
const words = (kind) => kind.replaceAll("_", " ");
const figure = (value) => (Number.isInteger(value) ? String(value) : value.toFixed(3));
let state, set, shown;

// The address holds all of the state, so that a reload, Back and a copied link show the same thing.
function readAddress() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  state = { show: "", sort: "", search: "", id: "", ...given, set: data.sets[given.set] ? given.set : "0" };
  set = data.sets[state.set];
  const runs = (given.runs ?? "").split(",").filter((run) => /^\d+$/.test(run) && set.columns[run]).map(Number);
  state.runs = runs.length ? runs : usualRuns();
}

function go(change, { replace = false } = {}) {
  const next = Object.entries({ ...state, at: "examples", ...change }).filter(([, value]) => String(value));
  history[replace ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(next)}`);
  render();
}

// The leading model's formats, or else the two leading models.
function usualRuns() {
  const firsts = [...set.columns.keys()].filter((run) => run === 0 || nameOf(run, false) !== nameOf(run - 1, false));
  const own = firsts.filter((run) => ["model", "setting"].every((key) => set.columns[run][key] === set.columns[0][key]));
  return own.length > 1 ? own.slice(0, 3) : firsts.slice(0, 2);
}

function nameOf(run, withSeed = true) {
  const { model, format, setting, seed } = set.columns[run];
  return [model, format, setting, withSeed && seed !== null && `seed ${seed}`].filter(Boolean).join(" · ");
}

const scoresOf = (place) => state.runs.map((run) => set.columns[run].scores[place] / 100);
const kindsOf = (run, place) => set.kinds[set.columns[run].kinds[place]];
const gapOf = (place) => Math.max(...scoresOf(place)) - Math.min(...scoresOf(place));
const sumOf = (place) => scoresOf(place).reduce((a, b) => a + b);
const answerOf = (run, place) => set.details[place]?.answers[run];
const ORDERS = { lowest: sumOf, highest: (place) => -sumOf(place), disagreement: (place) => -gapOf(place) };

function isShown(place) {
  const sought = state.search.trim().toLowerCase();
  if (state.show === "disagree" && !gapOf(place)) return false;
  if (state.show && state.show !== "disagree" && !state.runs.some((run) => kindsOf(run, place).includes(state.show))) return false;
  if (!sought || set.ids[place].toLowerCase() === sought) return true;
  const texts = state.runs.map((run) => answerOf(run, place)).filter(Boolean).flatMap(({ query, texts }) => [query, ...texts]);
  return [set.titles[place], ...texts].some((text) => data.texts[text]?.toLowerCase().includes(sought));
}

function renderControls() {
  const kinds = [...new Set(set.kinds.flat())].sort();
  byId("show").replaceChildren(option("", "all examples"), option("disagree", "where they disagree"),
    ...kinds.map((kind) => option(kind, words(kind))));
  for (const name of MENUS) if (byId(name).value !== state[name]) byId(name).value = state[name];
  byId("meaning").textContent = set.about[state.show] ?? "";
  const others = [...set.columns.keys()].filter((run) => !state.runs.includes(run));
  const chosen = byId("run").value;
  byId("run").replaceChildren(...others.map((run) => option(run, nameOf(run))));
  if (others.includes(Number(chosen))) byId("run").value = chosen || others[0];
  byId("add").setAttribute("aria-disabled", !others.length);
  byId("chosen").replaceChildren(...state.runs.map((run) => {
    const remove = html("button", { "aria-label": `Remove ${nameOf(run)}`, "aria-disabled": state.runs.length === 1 }, "✕");
    remove.onclick = () => {
      if (state.runs.length === 1) return;
      go({ runs: state.runs.filter((other) => other !== run) });
      byId("run").focus();
    };
    return html("li", { class: "chip" }, nameOf(run), remove);
  }));
}

function renderList(current) {
  const first = Math.floor(Math.max(shown.indexOf(current), 0) / PAGE) * PAGE;
  const page = shown.slice(first, first + PAGE);
  const hadFocus = byId("list").contains(document.activeElement);
  const stop = page.includes(current) ? current : page[0];
  byId("list").replaceChildren(...page.map((place) => {
    const cells = [set.ids[place], data.texts[set.titles[place]], scoresOf(place).map((score) => score.toFixed(2)).join(" ")];
    const attributes = { "data-id": set.ids[place], "aria-current": place === current, tabindex: place === stop ? 0 : -1 };
    const button = html("button", attributes, cells.map((text) => html("span", {}, text)));
    button.onclick = () => {
      go({ id: set.ids[place] });
      // On a phone the example is below the list.
      if (byId("detail").offsetTop > byId("list").offsetTop + 40) byId("detail").focus();
      if (byId("detail").getBoundingClientRect().top < 0 || document.activeElement === byId("detail")) byId("detail").scrollIntoView();
    };
    return button;
  }));
  if (hadFocus) byId("list").querySelector("[tabindex='0']")?.focus();
  byId("count").textContent = page.length ? `${first + 1}–${first + page.length} of ${shown.length}` : `0 of ${set.ids.length}`;
  for (const [name, target] of [["previous", shown[first - PAGE]], ["next", shown[first + PAGE]]]) {
    byId(name).setAttribute("aria-disabled", target === undefined); // a disabled button would lose the focus
    byId(name).onclick = () => target !== undefined && go({ id: set.ids[target] });
  }
}

function answerCard(run, place) {
  const [answer, column] = [answerOf(run, place), set.columns[run]];
  const scores = answer ? column.metrics.map((name, i) => [name, answer.scores[i]]) : [[set.metric, column.scores[place] / 100]];
  const kinds = kindsOf(run, place);
  const chips = html("div", {}, scores.map(([name, value]) => html("span", { class: "chip", title: set.about[name] ?? "" }, `${name} ${figure(value)}`)),
    kinds.map((kind) => html("span", { class: `chip ${kind === "right" ? "good" : "fault"}`, title: set.about[kind] ?? "" }, words(kind))));
  if (!answer) return card(nameOf(run), chips, note("This answer is left out of the page. `cocogen report --all-answers` keeps it."));
  const raw = (title, texts) => html("details", answer.answer || title === "Query" ? {} : { open: "" },
    html("summary", {}, title), texts.map((text) => html("pre", { tabindex: 0 }, data.texts[text])));
  const drawing = isTable(answer.gold) ? (answer.answer ? [] : drawGraph(null)) : [...drawGraph(answer.answer), ...missingFrom(answer)];
  return card(nameOf(run), chips, drawing, answer.query === null ? [] : raw("Query", [answer.query]), raw("Raw completion", answer.texts));
}

function missingFrom({ gold, answer }) {
  if (isList(gold)) return [];
  const graph = graphOf(gold);
  const isMissing = ({ mark }) => mark === "missing";
  const lost = [...graph.nodes.filter(isMissing).map(({ text }) => text), ...graph.edges.filter(isMissing).map((edge) => edgeText(graph, edge))];
  if (!answer || !lost.length) return [];
  return [html("details", {}, html("summary", {}, `Missing: ${lost.length}`), html("ul", { class: "missing" }, lost.map((text) => html("li", {}, text))))];
}

function renderDetail(place) {
  if (place === undefined) return byId("detail").replaceChildren(note("No example matches."));
  const answered = state.runs.filter((run) => answerOf(run, place));
  const answers = answered.map((run) => answerOf(run, place));
  const [gold, cards] = [answers[0]?.gold, state.runs.map((run) => answerCard(run, place))];
  let tables = [];
  if (isTable(gold)) tables = drawTables(["Gold", ...answered.map((run) => nameOf(run))], [gold, ...answers.map(({ answer }) => answer)]);
  else if (gold) cards.unshift(card("Gold", isList(gold) ? [] : note(`Marked against ${nameOf(answered[0])}.`), drawGraph(gold)));
  const lines = (set.details[place]?.input ?? []).map((text) => html("div", { class: "note" }, data.texts[text]));
  const about = [...new Set([set.metric, ...state.runs.flatMap((run) => kindsOf(run, place))])].filter((kind) => set.about[kind]);
  const back = html("button", { class: "back" }, "Back to the list");
  back.onclick = () => byId("list").querySelector("[tabindex='0']")?.focus();
  byId("detail").replaceChildren(html("h3", {}, `${set.ids[place]}. ${data.texts[set.titles[place]]}`), ...lines,
    html("div", { class: "legend" }, ["right", ...(isList(gold) ? ["wrong"] : []), "missing", "extra"].map((mark) => html("span", { class: mark }, signed(mark, mark)))),
    ...tables, html("div", { class: "cards" }, cards),
    html("dl", { class: "note" }, about.flatMap((kind) => [html("dt", {}, words(kind)), html("dd", {}, set.about[kind])])), back);
  drawGraphsIn(byId("detail"));
}

function currentPlace() {
  const place = set.ids.indexOf(state.id);
  return shown.includes(place) ? place : shown.find((one) => answerOf(state.runs[0], one)) ?? shown[0];
}

function render() {
  readAddress();
  shown = [...set.ids.keys()].filter(isShown);
  const order = Object.hasOwn(ORDERS, state.sort) && ORDERS[state.sort];
  if (order) shown.sort((a, b) => order(a) - order(b));
  const place = currentPlace();
  renderControls();
  renderList(place);
  renderDetail(place);
}

function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, Home: -Infinity, End: Infinity }[event.key];
  if (!step) return;
  event.preventDefault();
  const position = Math.min(Math.max(shown.indexOf(currentPlace()) + step, 0), shown.length - 1);
  go({ id: set.ids[shown[position]] }, { replace: true });
}

function follow() {
  if (data.sets.length) render();
  const section = byId(new URLSearchParams(location.hash.slice(1)).get("at"));
  section?.scrollIntoView();
  section?.focus({ preventScroll: true });
}

// A link to a section keeps the rest of the state.
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    const next = new URLSearchParams(location.hash.slice(1));
    next.set("at", new URLSearchParams(link.hash.slice(1)).get("at"));
    history.pushState(null, "", `#${next}`);
    follow();
  };
}
if (data.sets.length) {
  byId("explorer").hidden = false;
  byId("set").append(...data.sets.map(({ title }, i) => option(i, title)));
  // The example stays the same through a change of runs, of order, or of a filter that it passes.
  const keeping = (change, how) => go({ id: set.ids[currentPlace()] ?? "", ...change }, how);
  byId("set").onchange = () => go({ set: byId("set").value, runs: "", show: "", id: "" });
  byId("show").onchange = () => keeping({ show: byId("show").value });
  byId("sort").onchange = () => keeping({ sort: byId("sort").value });
  byId("search").oninput = () => keeping({ search: byId("search").value }, { replace: true });
  byId("add").onclick = () => byId("run").value && keeping({ runs: [...state.runs, byId("run").value] });
  byId("list").onkeydown = onKey;
}
window.onpopstate = follow;
follow();
