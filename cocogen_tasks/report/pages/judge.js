const PREFIX = "cocogen-ratings-";
const SHEET = data.sheet.split("-")[0]; // without the number of items, so that a longer page keeps the ratings
const CHOICES = ["left", "tie", "right"];
const radios = [...document.querySelectorAll("input[type=radio]")];
const TURN = `${PREFIX}turn`;

let said = "";

// A message may come with one action, as its words and its function.
function say(text, [words, action] = []) {
  said = text;
  byId("message").textContent = text;
  Object.assign(byId("action"), { hidden: !action, textContent: words ?? "", onclick: action });
}

// A browser may refuse storage, or have no room in it. Then this page alone remembers.
function storeIn(name) {
  const unstored = new Map();
  const attempt = (action) => {
    try {
      return action(window[name]);
    } catch {
      byId("warning").hidden = false;
    }
  };
  const remove = (key) => {
    unstored.delete(key);
    attempt((storage) => storage.removeItem(key));
  };
  return {
    get: (key) => unstored.get(key) ?? attempt((storage) => storage.getItem(key)) ?? null,
    set: (key, value) => attempt((storage) => storage.setItem(key, value) ?? true) ?? unstored.set(key, value),
    keys: () => [...unstored.keys(), ...(attempt(Object.keys) ?? [])],
    remove,
  };
}
const [kept, inThisTab] = [storeIn("localStorage"), storeIn("sessionStorage")];

// Each rating has a key of its own, so that no tab and no rater can write over another's.
const keyOf = (rater, ...rest) => PREFIX + JSON.stringify([data.format_version, SHEET, rater.trim().toLowerCase(), ...rest]);
const rater = () => current;
const ratingOf = (id, criterion, who = rater()) => kept.get(keyOf(who, id, criterion));
const isRated = ({ id }) => data.criteria.every((name) => ratingOf(id, name));
const countRated = () => data.items.filter(isRated).length;
const ratingsAsText = () => JSON.stringify(data.items.map(({ id }) => data.criteria.map((name) => ratingOf(id, name))));
const hasRatings = (who = rater()) => data.items.some(({ id }) => data.criteria.some((name) => ratingOf(id, name, who)));
// What was last saved is stored too, so that every tab knows of a change, also after a reload.
const isUnsaved = () => hasRatings() && kept.get(keyOf(rater(), "saved", data.sheet)) !== ratingsAsText();
let [position, current] = [0, ""];

// Gives the number of ratings that differ from those in the browser, which stay unless they are to be replaced.
function take(who, records, replaces = false) {
  let differing = 0;
  for (const record of records) {
    for (const name of data.criteria.filter((name) => CHOICES.includes(record[name]))) {
      const held = ratingOf(record.id, name, who);
      if (held && !replaces) differing += held !== record[name];
      else kept.set(keyOf(who, record.id, name), record[name]);
    }
  }
  return differing;
}

// An earlier release kept all of a page's ratings under one key.
function takeOldRatings(who) {
  const old = JSON.parse(kept.get(PREFIX + data.sheet));
  const name = old?.rater.trim() || who;
  if (old && name) {
    take(name, old.ratings.map((rating, i) => ({ ...rating, id: data.items[i].id })));
    kept.remove(PREFIX + data.sheet);
  }
  byId("adopt").hidden = !old || Boolean(name);
}

function showRatings() {
  const { id } = data.items[position];
  for (const radio of radios) radio.checked = ratingOf(id, radio.name) === radio.value;
  byId("progress").textContent = `Item ${position + 1} of ${data.items.length}, ${countRated()} rated`;
  if (isUnsaved() && said.startsWith("Saved")) say("");
  byId("message").textContent = said || (isUnsaved() ? "There are ratings that are not saved to a file." : "");
  byId("finished").hidden = !isUnsaved() || !(countRated() === data.items.length || (position === data.items.length - 1 && isRated(data.items[position])));
  const reached = Math.max(position, data.items.findLastIndex(isRated));
  const skipped = [...data.items.keys()].filter((i) => i < reached && i !== position && !isRated(data.items[i]));
  const jumps = skipped.map((i) => Object.assign(html("button", {}, String(i + 1)), { onclick: () => move(i - position) }));
  byId("skipped").replaceChildren(...(jumps.length ? ["Skipped items, which a saved file will lack:", ...jumps] : []));
}

function showItem(next) {
  position = Math.min(Math.max(next, 0), data.items.length - 1);
  const { input, left, right } = data.items[position];
  const answers = isTable(left) || isTable(right)
    ? drawTables(["Left", "Right"], [left, right], [], true)
    : [html("div", { class: "cards sides" }, card("Left", drawGraph(left)), card("Right", drawGraph(right)))];
  byId("item").replaceChildren(...input.map((line, i) => html(i ? "div" : "h3", {}, line)), ...answers);
  drawGraphsIn(byId("item"));
  byId("previous").setAttribute("aria-disabled", position === 0);
  byId("next").setAttribute("aria-disabled", position === data.items.length - 1);
  showRatings();
}

function move(step) {
  if (hasLeft()) return;
  showItem(position + step);
  kept.set(keyOf(rater(), "position"), String(position));
  window.scrollTo(0, 0);
}

// "Next rater" ends the turn for every rating page in this browser, open or not.
const isTurnOver = () => (inThisTab.get(TURN + SHEET) ?? "") !== (kept.get(TURN) ?? "");

// With no name, it shows the screen that asks for one, and no item.
function enter(name) {
  current = name.trim();
  inThisTab.set(PREFIX + SHEET, current);
  inThisTab.set(TURN + SHEET, kept.get(TURN) ?? "");
  [byId("door").hidden, byId("work").hidden, byId("rater").value] = [Boolean(current), !current, ""];
  byId("handover").close();
  [byId("notice").textContent, byId("resume").hidden] = ["", true];
  byId("who").textContent = `Rater: ${current}`;
  say("");
  if (current) showItem(Number(kept.get(keyOf(current, "position"))) || 0);
  else byId("rater").focus();
}

function endTurn() {
  kept.set(TURN, `${Date.now()}-${Math.random()}`);
  enter("");
}

function hasLeft() {
  if (rater() && isTurnOver()) enter("");
  return !rater();
}

function save() {
  if (hasLeft()) return;
  if (!hasRatings()) return say("There is nothing to save yet.");
  const { format_version, sheet, seed } = data;
  const lines = data.items.map(({ id }) => {
    const ratings = Object.fromEntries(data.criteria.map((name) => [name, ratingOf(id, name)]));
    return `${JSON.stringify({ format_version, sheet, seed, rater: rater(), id, ...ratings })}\n`;
  });
  const name = `ratings-${sheet}-${rater().replace(/[^\p{L}\p{M}\p{N}\u200c\u200d]+/gu, "-")}.jsonl`;
  html("a", { href: URL.createObjectURL(new Blob(lines)), download: name }).click();
  kept.set(keyOf(rater(), "saved", sheet), ratingsAsText());
  const left = data.items.length - countRated();
  // No page can know whether a download was blocked or cancelled.
  const where = `Saved ${name}, if your browser allowed the download. Check that you have it.`;
  say(left ? `${where} It is unfinished: ${left} of ${data.items.length} items are not fully rated.` : `${where} All items are rated.`);
  showRatings();
  window.scrollTo(0, 0);
}

async function load([file]) {
  if (!file) return;
  let records;
  try {
    records = (await file.text()).split("\n").filter((line) => line.trim()).map((line) => JSON.parse(line));
  } catch {
    records = [];
  }
  byId("load").value = "";
  window.scrollTo(0, 0);
  if (!records.length || !records.every((record) => record?.sheet)) return say(`${file.name} is not a file that this page saved.`);
  if (records.some(({ sheet }) => String(sheet).split("-")[0] !== SHEET)) return say(`${file.name} is of another rating page.`);
  if (records.some(({ format_version }) => format_version > data.format_version)) return say(`A later release wrote ${file.name}.`);
  if (hasLeft()) return;
  const name = String(records[0].rater || rater());
  if (keyOf(name) !== keyOf(rater())) return say(`${file.name} holds the ratings of ${name}, and you are ${rater()}.`);
  const differing = take(name, records);
  showRatings();
  if (!differing) return say(`Loaded ${file.name}.`);
  say(`Loaded ${file.name}. In ${differing} ratings it differs from this browser's, which stay.`, ["Use the file's ratings", () => {
    take(name, records, true);
    say(`The ratings are now those of ${file.name}.`);
    showRatings();
  }]);
}

function clearAll() {
  if (!confirm("Delete the ratings of every rater and every rating page in this browser? Saved files stay.")) return;
  for (const key of kept.keys()) if (key.startsWith(PREFIX)) kept.remove(key);
  const isCleared = !kept.keys().some((key) => key.startsWith(PREFIX));
  byId("notice").textContent = isCleared ? "The ratings in this browser are deleted." : "This browser would not delete its ratings.";
  byId("resume").hidden = true;
}

for (const radio of radios) {
  radio.onchange = () => {
    if (hasLeft()) return;
    kept.set(keyOf(rater(), data.items[position].id, radio.name), radio.value);
    say("");
    showRatings();
  };
}
byId("enter").onsubmit = (event) => {
  event.preventDefault();
  const name = byId("rater").value.trim();
  if (!hasRatings(name)) return enter(name);
  byId("notice").textContent = `Someone has rated as ${name} in this browser. If that was not you, give another name, such as one with your surname.`;
  Object.assign(byId("resume"), { hidden: false, textContent: `That was me: go on as ${name}`, onclick: () => enter(name) });
};
byId("rater").oninput = () => ([byId("notice").textContent, byId("resume").hidden] = ["", true]);
byId("previous").onclick = () => move(-1);
byId("next").onclick = () => move(1);
byId("save").onclick = byId("save-at-end").onclick = save;
byId("load").onchange = () => load(byId("load").files);
byId("clear").onclick = clearAll;
byId("leave").onclick = () => (isUnsaved() ? byId("handover").showModal() : endTurn());
byId("just-leave").onclick = endTurn;
byId("stay").onclick = () => byId("handover").close();
byId("save-and-leave").onclick = () => {
  save();
  endTurn();
};
byId("adopt").onclick = () => {
  takeOldRatings(rater());
  showRatings();
};
window.onfocus = window.onpageshow = () => hasLeft() || showRatings();
window.onstorage = () => {
  if (byId("resume").hidden) byId("notice").textContent = ""; // another tab may have new ratings
  window.onfocus();
};
takeOldRatings("");
enter(isTurnOver() ? "" : inThisTab.get(PREFIX + SHEET) ?? "");
