// Finds the parts of a drawing that have a named fault. Parts are counted as their marks are: nodes and then edges, or cells.
const EDGE_FAULTS = { reversed: "reversed", relabelled: "relabelled", wrong_relation: "relabelled", implied: "implied", missing: "other", invented: "other" };
const isFaulty = (mark) => Boolean(mark) && mark !== "right";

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
  const holds = ([a, b], i) => (fault.endsWith("cycle") ? leadsTo(ours, b, a) : isFaulty(graph.edges[i].mark) && kindOf(a, b) === EDGE_FAULTS[fault]);
  return ours.flatMap((ends, i) => (holds(ends, i) ? [graph.nodes.length + i] : []));
}

// A fault that names no part has every faulty one, and failing that the whole answer.
function partsWith(fault, gold, answer) {
  const mark = /^missing/.test(fault) ? "missing" : /^(invented|extra)/.test(fault) ? "extra" : /^wrong_(value|place)/.test(fault) ? "wrong" : "";
  const isOfEdges = data.figures[gold[0]].edges && (Object.hasOwn(EDGE_FAULTS, fault) || fault.endsWith("cycle"));
  const marked = ([, letters], holds) => [...letters].flatMap((letter, i) => (holds(MARKS[letter]) ? [i] : []));
  const exactly = (own, other) => {
    const isOfNodes = /_(step|fact|concept)$/.test(fault) && mark && data.figures[own[0]].nodes;
    const parts = isOfEdges ? faultyEdges(fault, own, other) : marked(own, (one) => Boolean(mark) && one === mark);
    return parts.filter((i) => (!mark || MARKS[own[1][i]] === mark) && (!isOfNodes || i < isOfNodes.length));
  };
  const tries = [[exactly(gold, answer), exactly(answer, gold)], [marked(gold, isFaulty), marked(answer, isFaulty)]];
  const [inGold, inAnswer] = tries.find((sides) => sides.flat().length) ?? [[], marked(answer, () => true)];
  return { gold: new Set(inGold), answer: new Set(inAnswer) };
}
