const PAGE = 25;
const MENUS = ["set", "show", "sort", "search"];
const LEGEND = { right: "right", wrong: "wrong", missing: "missing from the answer", extra: "extra in the answer", unscored: "differs, and is not scored" };
const option = (value, text) => html("option", { value }, text);
const words = (kind) => (kind.includes(": ") ? kind : kind.replaceAll("_", " "));
const figure = (value) => (Number.isInteger(value) ? String(value) : value.toFixed(3));
let state, set, ordered, shown, isStray;

// The address holds all of the state, so that a reload, Back and a copied link show the same thing.
// It names tasks and runs by keys that stay the same when others are added.
function readAddress() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  set = data.sets.find(({ key }) => key === given.set) ?? data.sets[0];
  state = { show: "", sort: "", search: "", id: "", ...given, set: set.key };
  const named = (given.runs ?? "").split(",").filter(Boolean).map((name) => set.columns.findIndex(({ key }) => key === name));
  const runs = named.filter((run) => run >= 0);
  state.runs = runs.length ? runs : usualRuns();
  isStray = runs.length < named.length || Boolean(given.set && given.set !== set.key);
}

function go(change, { replace = false } = {}) {
  const next = { ...state, at: "examples", picked: "id" in change && !("search" in change) && sought() ? "1" : "", kept: "", ...change };
  next.runs = next.runs.map((run) => set.columns[run].key);
  const parts = Object.entries(next).filter(([, value]) => String(value));
  history[replace ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(parts)}`);
  render();
}

// The leading model's formats, or else the two leading models.
function usualRuns() {
  const firsts = [...set.columns.keys()].filter((run) => run === 0 || nameOf(run, false) !== nameOf(run - 1, false));
  const own = firsts.filter((run) => ["model", "setting"].every((key) => set.columns[run][key] === set.columns[0][key]));
  return own.length > 1 ? own.slice(0, 3) : firsts.slice(0, 2);
}

function nameOf(run, withSeed = true) {
  const { name, setting, seed } = set.columns[run];
  return [name, setting, withSeed && seed !== null && `seed ${seed}`].filter(Boolean).join(" · ");
}

const scoresOf = (place) => state.runs.map((run) => set.columns[run].scores[place] / 100);
const kindsOf = (run, place) => set.kinds[set.columns[run].kinds[place]];
const gapOf = (place) => Math.max(...scoresOf(place)) - Math.min(...scoresOf(place));
const sumOf = (place) => scoresOf(place).reduce((a, b) => a + b);
const answerOf = (run, place) => set.details[place]?.answers[run];
const ORDERS = { lowest: sumOf, highest: (place) => -sumOf(place), disagreement: (place) => -gapOf(place) };

const sought = () => state.search.trim().toLowerCase();
const isUnknown = () => Boolean(state.id) && !set.ids.includes(state.id);
const unmarked = ([position, letters]) => [position, "-".repeat(letters.length)];

// What the last answer that is shown has fixed and broken, against the first: in any field, and in each.
function changesAt(place) {
  const [a, b] = [state.runs[0], state.runs.at(-1)];
  const [before, after] = [a, b].map((run) => set.columns[run].faults[place] ?? []);
  // An unreadable answer has no extra values, and has not fixed any by that.
  const counts = (fault) => !set.extras[fault] || [a, b].every((run) => !kindsOf(run, place).includes("unreadable"));
  const only = (change, ours, theirs) => ours.filter((fault) => !theirs.includes(fault) && counts(fault)).flatMap((fault) => [change, `${change}: ${set.fields[fault]}`]);
  return [...only("fixed", before, after), ...only("broken", after, before)];
}

const isChange = (kind) => /^(fixed|broken)(: |$)/.test(kind);

function meaningOf(kind) {
  if (!isChange(kind)) return set.about[kind] ?? "";
  if (state.runs.length < 2) return "Add another answer to see what it has changed.";
  return `Examples with a value that ${nameOf(state.runs.at(-1))} has ${kind.split(":")[0]}, against ${nameOf(state.runs[0])}.`;
}

function isShown(place) {
  if (set.ids[place].toLowerCase() === sought() || (state.kept && set.ids[place] === state.id)) return true;
  if (state.show === "disagree" && !gapOf(place)) return false;
  if (isChange(state.show) && !changesAt(place).includes(state.show)) return false;
  if (state.show && state.show !== "disagree" && !isChange(state.show) && !state.runs.some((run) => kindsOf(run, place).includes(state.show))) return false;
  if (!sought()) return true;
  const texts = state.runs.map((run) => answerOf(run, place)).filter(Boolean).flatMap(({ query, texts }) => [query, ...texts]);
  return [set.titles[place], ...texts].some((text) => data.texts[text]?.toLowerCase().includes(sought()));
}

function renderControls() {
  const changes = [...set.ids.keys()].flatMap(changesAt).concat(isChange(state.show) ? [state.show] : []);
  const kinds = [changes, set.kinds.flat()].flatMap((own) => [...new Set(own)].sort());
  byId("show").replaceChildren(option("", "all examples"), option("disagree", "where they disagree"),
    ...kinds.map((kind) => option(kind, words(kind))));
  for (const name of MENUS) if (byId(name).value !== state[name]) byId(name).value = state[name];
  byId("meaning").textContent = isStray ? "This link names a run that is not in this report." : meaningOf(state.show);
  const others = [...set.columns.keys()].filter((run) => !state.runs.includes(run));
  const chosen = byId("run").value;
  byId("run").replaceChildren(...others.map((run) => option(run, nameOf(run))));
  if (others.includes(Number(chosen))) byId("run").value = chosen || others[0];
  byId("add").setAttribute("aria-disabled", !others.length);
  byId("chosen").replaceChildren(...state.runs.map((run) => {
    const remove = html("button", { "aria-label": `Remove ${nameOf(run)}`, "aria-disabled": state.runs.length === 1 }, "✕");
    remove.onclick = () => {
      if (state.runs.length === 1) return;
      showRuns(state.runs.filter((other) => other !== run));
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

const faultOf = (run, place) => (!["right", "wrong"].includes(state.show) && kindsOf(run, place).includes(state.show) ? state.show : "");

// Which parts of one side of an answer's drawing have the fault that is being shown.
function pointer(run, place, side) {
  const [fault, { gold, answer }] = [faultOf(run, place), answerOf(run, place)];
  return answer && set.drawn.includes(fault) ? partsWith(fault, gold, answer, set.mistakes.includes(fault))[side] : new Set();
}

// Only what has cost the answer something is red. Any other flag is a remark.
const toneOf = (kind, kinds) => (kind === "right" ? "good" : kinds.includes("wrong") && set.causes.includes(kind) ? "fault" : "");

function answerCard(run, place) {
  const [answer, column] = [answerOf(run, place), set.columns[run]];
  const scores = answer ? column.metrics.map((name, i) => [name, answer.scores[i]]) : [[set.metric, column.scores[place] / 100]];
  const kinds = kindsOf(run, place);
  const chips = html("div", {}, scores.map(([name, value]) => html("span", { class: "chip", title: set.about[name] ?? "" }, `${name} ${figure(value)}`)),
    kinds.map((kind) => html("span", { class: `chip ${toneOf(kind, kinds)}`, title: set.about[kind] ?? "" }, words(kind))));
  if (!answer) return card(nameOf(run), chips, note("This answer is left out of the page. `cocogen report --all-answers` keeps it."));
  // A fault of reading shows in the text, and any other in the drawing.
  const fault = faultOf(run, place);
  const isInText = !answer.answer || (fault && !set.drawn.includes(fault));
  const isPointed = ["gold", "answer"].some((side) => pointer(run, place, side).size);
  const where = isInText ? "See the raw completion." : isPointed ? "It is highlighted." : "No single part of the drawing shows it.";
  const told = fault ? [html("p", { class: "told" }, `${words(fault)}: ${set.about[fault] ?? ""} ${where}`)] : [];
  const raw = (title, texts) => html("details", isInText && title !== "Query" ? { open: "" } : {},
    html("summary", {}, title), texts.map((text) => html("pre", { tabindex: 0 }, data.texts[text])));
  let drawing;
  if (!answer.answer) drawing = [note(`Nothing readable. ${data.texts[answer.reason]}`)];
  else if (isTable(answer.gold)) drawing = notesOf(answer.answer).slice(0, -1);
  else drawing = [...drawGraph(answer.answer, pointer(run, place, "answer")), ...missingFrom(answer)];
  return card(nameOf(run), chips, told, drawing, answer.query === null ? [] : raw("Query", [answer.query]), raw("Raw completion", answer.texts));
}

function missingFrom({ gold, answer }) {
  if (isList(gold)) return [];
  const graph = graphOf(gold);
  const isMissing = ({ mark }) => mark === "missing";
  const lost = [...graph.nodes.filter(isMissing).map(({ text }) => text), ...graph.edges.filter(isMissing).map((edge) => edgeText(graph, edge))];
  if (!answer || !lost.length) return [];
  return [html("details", { open: "" }, html("summary", {}, `Missing: ${lost.length}`), html("ul", { class: "missing" }, lost.map((text) => html("li", {}, text))))];
}

function renderDetail(place) {
  if (place === undefined) return byId("detail").replaceChildren(note(isUnknown() ? `There is no example ${state.id}.` : "No example matches."));
  const answered = state.runs.filter((run) => answerOf(run, place));
  const answers = answered.map((run) => answerOf(run, place));
  const against = answered.find((run) => faultOf(run, place)) ?? answered.toSorted((a, b) => set.columns[a].scores[place] - set.columns[b].scores[place])[0];
  const [gold, cards] = [answerOf(against, place)?.gold, state.runs.map((run) => answerCard(run, place))];
  const inGold = gold && pointer(against, place, "gold");
  let tables = [];
  if (isTable(gold)) tables = drawTables(["Gold", ...answered.map((run) => nameOf(run))], [answers.length > 1 ? unmarked(gold) : gold, ...answers.map(({ answer }) => answer)],
    [inGold, ...answered.map((run) => pointer(run, place, "answer"))]);
  else if (gold) cards.unshift(card("Gold", isList(gold) ? [] : note(`Marked against ${nameOf(against)}.`), drawGraph(gold, inGold)));
  const lines = (set.details[place]?.input ?? []).map((text) => html("div", { class: "note" }, data.texts[text]));
  const about = [...new Set(state.runs.flatMap((run) => [...set.columns[run].metrics, ...kindsOf(run, place)]))].filter((kind) => set.about[kind]);
  const back = html("button", { class: "back" }, "Back to the list");
  back.onclick = () => byId("list").querySelector("[tabindex='0']")?.focus();
  const instead = state.id && state.id !== set.ids[place] && !sought() ? [html("p", { class: "told" }, `Example ${state.id} does not pass the filter, so this is the next that does.`)] : [];
  byId("detail").replaceChildren(...instead, html("h3", {}, `${set.ids[place]}. ${data.texts[set.titles[place]]}`), ...lines,
    html("div", { class: "legend" }, Object.entries(LEGEND).map(([mark, text]) => html("span", { class: mark }, signed(mark, text)))),
    ...tables, html("div", { class: "cards" }, cards),
    html("dl", { class: "note" }, about.flatMap((kind) => [html("dt", {}, words(kind)), html("dd", {}, set.about[kind])])), back);
  drawGraphsIn(byId("detail"));
}

// An example that a filter hides gives way to the next one that is shown.
function currentPlace() {
  const passing = new Set(shown);
  const searched = set.ids.findIndex((id) => id.toLowerCase() === sought());
  if (passing.has(searched) && !state.picked) return searched;
  if (isUnknown()) return undefined;
  if (set.ids.includes(state.id)) return ordered.slice(ordered.indexOf(set.ids.indexOf(state.id))).find((one) => passing.has(one)) ?? shown.at(-1);
  return shown.find((one) => answerOf(state.runs[0], one)) ?? shown[0];
}

function render() {
  readAddress();
  ordered = [...set.ids.keys()];
  const order = Object.hasOwn(ORDERS, state.sort) && ORDERS[state.sort];
  if (order) ordered.sort((a, b) => order(a) - order(b));
  shown = ordered.filter(isShown);
  const place = currentPlace();
  renderControls();
  renderList(place);
  renderDetail(place);
}

// The example that is on the screen stays there, even if the filter would not pass it with these runs.
function showRuns(runs) {
  go({ runs, id: set.ids[currentPlace()] ?? "", kept: "1" });
}

// The example stays the same through a change of order, and comes back when a filter that hid it is lifted.
function keeping(change, how) {
  go({ id: (!isUnknown() && state.id) || (set.ids[currentPlace()] ?? ""), ...change }, how);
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
  const given = new URLSearchParams(location.hash.slice(1));
  // On a phone the example is far below the controls.
  const isBelow = given.get("at") === "examples" && (given.has("show") || given.has("id")) && byId("detail").offsetTop > byId("list").offsetTop + 40;
  const section = byId(isBelow ? "detail" : given.get("at"));
  section?.scrollIntoView();
  section?.focus({ preventScroll: true });
}

// A link to a section keeps the rest of the state.
for (const link of document.querySelectorAll("nav a, #summary a")) {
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
  byId("set").append(...data.sets.map(({ key, title }) => option(key, title)));
  byId("set").onchange = () => go({ set: byId("set").value, runs: [], show: "", id: "" });
  byId("show").onchange = () => keeping({ show: byId("show").value });
  byId("sort").onchange = () => keeping({ sort: byId("sort").value });
  byId("search").oninput = () => keeping({ search: byId("search").value }, { replace: true });
  byId("add").onclick = () => byId("run").value && showRuns([...state.runs, Number(byId("run").value)]);
  byId("list").onkeydown = onKey;
}
window.onpopstate = follow;
follow();
