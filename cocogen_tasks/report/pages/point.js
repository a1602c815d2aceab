// Finds the parts of a drawing that have a named fault. Parts are counted as their marks are: nodes and then edges, or cells.
const EDGE_FAULTS = { reversed: "reversed", relabelled: "relabelled", wrong_relation: "relabelled", implied: "implied", missing: "other", invented: "other",
  wrong_subject: "source", wrong_object: "target", missing_triple: "other", invented_triple: "other" };
const isFaulty = (mark) => ["wrong", "missing", "extra"].includes(mark);

function leadsTo(edges, from, to) {
  const reached = new Set(edges.filter(([a]) => a === from).map(([, b]) => b));
  for (const node of reached) for (const [a, b] of edges) if (a === node) reached.add(b);
  return reached.has(to);
}

// Two drawings know a node by its text. Steps that were given keep their positions, and may share a text.
function endsOf(graph, other) {
  const isShared = graph.nodes.every(({ text }, i) => [text, undefined].includes(other.nodes[i]?.text));
  return graph.edges.map(({ a, b }) => [a, b].map((node) => (isShared ? node : graph.nodes[node].text.toLowerCase())));
}

function faultyEdges(fault, own, other) {
  const [graph, theirs] = [graphOf(own), graphOf(other)];
  const [ours, others] = [endsOf(graph, theirs), endsOf(theirs, graph)];
  const has = (from, to) => others.some(([a, b]) => a === from && b === to);
  const kindOf = (a, b) => (has(a, b) ? "relabelled" : has(b, a) ? "reversed" : a !== b && leadsTo(others, a, b) ? "implied" : "other");
  // A triple with one wrong end has a faulty twin, with the same label and the same other end.
  const hasTwin = (i, end) => others.some((ends, j) => isFaulty(theirs.edges[j].mark) && theirs.edges[j].text === graph.edges[i].text && ends[end] === ours[i][end]);
  const ofTriple = (i, kind) => (!/_(triple|subject|object)$/.test(fault) || !["other", "implied"].includes(kind) ? kind : hasTwin(i, 1) ? "source" : hasTwin(i, 0) ? "target" : "other");
  const holds = ([a, b], i) => (fault.endsWith("cycle") ? leadsTo(ours, b, a) : isFaulty(graph.edges[i].mark) && ofTriple(i, kindOf(a, b)) === EDGE_FAULTS[fault]);
  return ours.flatMap((ends, i) => (holds(ends, i) ? [graph.nodes.length + i] : []));
}

const inField = (name, [position, letters]) => data.figures[position].values.flatMap(([path], i) => {
  const steps = data.texts[path].replace(/\[\d+\]/g, "").split(".");
  return isFaulty(MARKS[letters[i]]) && name.split(".").every((step, at) => step === "*" || step === steps[at]) ? [i] : [];
});

// A mistake that names no part has every faulty one. A flag that names none has none.
function partsWith(fault, gold, answer, isMistake) {
  if (fault.startsWith("field: ")) return { gold: new Set(), answer: new Set(inField(fault.slice(7), answer)) };
  const mark = /^missing/.test(fault) ? "missing" : /^(invented|extra)/.test(fault) ? "extra" : /^wrong_(value|place)/.test(fault) ? "wrong" : "";
  const isOfEdges = data.figures[gold[0]].edges && (Object.hasOwn(EDGE_FAULTS, fault) || fault.endsWith("cycle"));
  const marked = ([, letters], holds) => [...letters].flatMap((letter, i) => (holds(MARKS[letter]) ? [i] : []));
  const exactly = (own, other) => {
    const isOfNodes = /_(step|fact|concept)$/.test(fault) && mark && data.figures[own[0]].nodes;
    const parts = isOfEdges ? faultyEdges(fault, own, other) : marked(own, (one) => Boolean(mark) && one === mark);
    return parts.filter((i) => (!mark || MARKS[own[1][i]] === mark) && (!isOfNodes || i < isOfNodes.length));
  };
  const tries = [[exactly(gold, answer), exactly(answer, gold)], ...(isMistake ? [[marked(gold, isFaulty), marked(answer, isFaulty)]] : [])];
  const [inGold, inAnswer] = tries.find((sides) => sides.flat().length) ?? [[], []];
  return { gold: new Set(inGold), answer: new Set(inAnswer) };
}
