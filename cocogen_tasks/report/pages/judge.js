const KEY = `cocogen-ratings-${data.sheet}`;
const fresh = () => ({ format_version: data.format_version, rater: "", position: 0, ratings: data.items.map(() => ({})) });
let state = fresh();

function withStorage(action) {
  try {
    action();
  } catch {
    byId("warning").hidden = false;
  }
}

function update(change = {}) {
  Object.assign(state, change);
  withStorage(() => localStorage.setItem(KEY, JSON.stringify(state)));
  const item = data.items[state.position];
  const rated = state.ratings.filter((rating) => data.criteria.every((name) => rating[name])).length;
  byId("progress").textContent = `Item ${state.position + 1} of ${data.items.length}, ${rated} rated`;
  byId("item").replaceChildren(...item.input.map((line, i) => html(i ? "div" : "h3", {}, line)),
    html("div", { class: "pair" }, card("Left", drawFigure(item.left)), card("Right", drawFigure(item.right))));
  for (const radio of document.querySelectorAll("input[type=radio]")) {
    radio.checked = state.ratings[state.position][radio.name] === radio.value;
  }
  byId("rater").value = state.rater;
  byId("previous").disabled = state.position === 0;
  byId("next").disabled = state.position === data.items.length - 1;
}

function save() {
  const { format_version, sheet, seed } = data;
  const lines = data.items.map(({ id }, i) => JSON.stringify({
    format_version, sheet, seed, rater: state.rater, id,
    ...Object.fromEntries(data.criteria.map((name) => [name, state.ratings[i][name] ?? null])),
  }) + "\n");
  const name = `ratings-${state.rater.replace(/[^\p{L}\p{N}]+/gu, "-") || "anonymous"}.jsonl`;
  html("a", { href: URL.createObjectURL(new Blob(lines)), download: name }).click();
}

withStorage(() => (state = JSON.parse(localStorage.getItem(KEY)) ?? state));
for (const radio of document.querySelectorAll("input[type=radio]")) {
  radio.onchange = () => {
    state.ratings[state.position][radio.name] = radio.value;
    update();
  };
}
byId("rater").oninput = () => update({ rater: byId("rater").value });
byId("previous").onclick = () => update({ position: state.position - 1 });
byId("next").onclick = () => update({ position: state.position + 1 });
byId("save").onclick = save;
byId("clear").onclick = () => confirm("Clear all ratings in this browser? Saved files stay.") && update(fresh());
update();
