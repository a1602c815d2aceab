import json

import pytest

from cocogen_tasks import CocogenError
from cocogen_tasks.benchmarks.entailmentbank.data import read_steps
from cocogen_tasks.benchmarks.entailmentbank.structures import Proof
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.scoring.floors import compute_floors
from tests.support import tiny
from tests.support.harness import save_run
from tests.support.tasks import gold_completion, setup

TASKS = {1: "cocogen_entailment", 2: "cocogen_entailment_distractors"}
SAMPLE = "cocogen_sample_entailment"
CORK = setup(SAMPLE).split.examples[2]  # sent3 & sent4 -> int1; int1 & sent1 -> int2; int2 & sent2 -> hypothesis


def proof(text):
    return Proof.of(CORK.input, read_steps(text))


@pytest.mark.parametrize(
    ("number", "expected"), [(1, [0.258, 0.287, 0.258, 0.353, 0.451]), (2, [0, 0.192, 0.006, 0.023, 0.128])]
)
def test_floors(data, number, expected):
    floors = compute_floors(own := setup(TASKS[number]), own.split.examples)
    assert [values["steps_f1"] for values in floors.values()] == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("task", [f"{task}{suffix}" for task in TASKS.values() for suffix in ("", "_text", "_json")])
def test_the_default_shots_and_the_budget_fit_8192_tokens(data, task):
    import transformers

    own, tokenizer = setup(task), transformers.AutoTokenizer.from_pretrained(tiny.SMOL)
    longest = max(own.split.examples, key=lambda example: len(own.format.query(example.input)))
    prompts = [Prompter(own, own.default_shots, seed).prompt(longest, own.default_shots) for seed in range(8)]
    assert max(map(len, tokenizer(prompts).input_ids)) + own.benchmark.budget <= 8192


@pytest.mark.parametrize(
    ("text", "steps_f1", "faults", "mistakes"),
    [
        ("sent4 & sent3 -> int7: x; sent1 & int7 -> int3: y; int3 & sent2 -> hypothesis", 1, [], {}),
        ("sent1 & sent2 & sent3 & sent4 -> hypothesis", 0, [], {"regrouped": 1}),
        ("sent3 & sent4 -> int1: x", 0.5, ["no_hypothesis"], {"missing_fact": 2}),
        (
            "sent3 & sent4 -> int1: x; sent9 & int5 -> hypothesis",
            0.4,
            ["unknown_fact", "unknown_premise", "unused_conclusion"],
            {"missing_fact": 2, "invented_fact": 1},
        ),
        (
            "sent3 & sent4 -> int1: x; sent3 & sent4 -> int1: x; int1 -> hypothesis",
            1 / 3,
            ["concluded_twice"],
            {"missing_fact": 2, "regrouped": 1},
        ),
    ],
)
def test_scores_faults_and_mistakes(text, steps_f1, faults, mistakes):
    benchmark = setup(SAMPLE).benchmark
    measured = benchmark.measure(CORK, proof(text), setup(SAMPLE).split.rules)
    assert (measured.statistics["steps_f1"], measured.flags) == (pytest.approx(steps_f1), faults)
    assert benchmark.mistakes(CORK, proof(text)) == mistakes


def test_the_drawing_has_the_facts_and_the_scorers_marks():
    gold, answer = setup(SAMPLE).benchmark.view(CORK, proof("sent3 & sent4 -> int5: x; int5 & sent2 -> hypothesis"))
    assert {node.text: node.mark for node in answer.nodes} == {
        "sent3: a cork is made of bark": "right",
        "sent4: bark is less dense than water": "right",
        "int5: x": "right",
        "sent2: a pond is a body of water": "right",
        "hypothesis: a cork will float in a pond": "extra",
    }
    assert [edge.mark for edge in gold.edges] == ["right"] * 2 + ["missing"] * 4


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("", "a = infer(sent3, sent4, words='x')\nb = infer([a, 'Sent1'], 'x')\nassert infer((b, sent_2), hypothesis)"),
        ("", 'return infer([infer([infer([sent3, sent4], "x"), sent1], "y"), sent2], hypothesis)'),
        (
            "_text",
            "1. Sent 3 and sent4 => int1: x\n2. `int1, sent1 \u2192 int2`\n3. **int2 + sent2 -> Hypothesis**: done.",
        ),
        (
            "_json",
            "{steps: [{'premises': [sent3, sent4], 'conclusion': 'int1'}, // next\n"
            "{'Premises': ['int1', 'fact1'], 'conclusion': 'int2'},\n"
            "{'premises': ['int2', 'sent2'], 'conclusion': 'Hypothesis', 'text': None},]}",
        ),
    ],
)
def test_respellings(suffix, text):
    own = setup(SAMPLE + suffix)
    reading = own.format.read(CORK.input, text)
    assert reading.complete
    assert own.benchmark.measure(CORK, reading.structure, own.split.rules).statistics["steps_f1"] == 1


def test_the_vote_that_the_others_agree_with_stands():
    same_start = proof("sent3 & sent4 -> int1: x; int1 -> hypothesis")
    same_end = proof("sent1 & sent3 & sent4 -> int1: z; int1 & sent2 -> hypothesis")
    votes = [same_start, CORK.gold, proof("sent1 & sent2 -> hypothesis"), same_end]
    merge = setup(SAMPLE).benchmark.merge
    assert merge(CORK.input, votes, 0.4) == merge(CORK.input, votes[::-1], 0.4) == CORK.gold


def test_an_exported_run_scores_as_the_run(cocogen, tmp_path):
    def answer(request):
        return gold_completion(SAMPLE, setup(SAMPLE).split.examples[request.doc_id]) if request.doc_id else ""

    cocogen("export", save_run(tmp_path / "run", SAMPLE, "m", answer), "-o", file := tmp_path / "proofs.tsv")
    assert file.read_text().splitlines()[::3] == ["$proof$ = ", "$proof$ = sent1 & sent2 -> hypothesis;"]
    assert cocogen("score", SAMPLE, file, "--json").json["metrics"]["steps_f1"] == 0.75
    file.write_text(file.read_text().partition("\n")[2])
    assert "3 rows" in cocogen("score", SAMPLE, file, status=2).err


def test_generate_draws_the_proof_with_its_facts(cocogen, server):
    server.answer = lambda body: "\n    return infer([sent1, sent2], hypothesis)\n"
    fields = ("hypothesis=Rex barks", "facts=Rex is a dog", "facts=dogs bark")
    drawn = cocogen("generate", *server.flags(), *(f"--field={one}" for one in fields), "--to", "dot").out
    assert all(text in drawn for text in ("sent1: Rex is a dog", "hypothesis: Rex barks", "n1 -> n2"))


def test_own_data_in_the_authors_other_layout_and_with_an_unsound_proof(tmp_path):
    row = {"id": "q", "hypothesis": "h", "context": "sent2: b sent1: a", "proof": "sent1 & sent2 -> hypothesis; "}
    (tmp_path / "test.jsonl").write_text(f"{json.dumps(row)}\n" * 2)
    examples = setup(TASKS[1], data=str(tmp_path)).split.examples
    assert [(one.id, one.input.facts) for one in examples] == [("0", ("a", "b")), ("1", ("a", "b"))]
    (tmp_path / "dev.csv").write_text("hypothesis,facts,proof\nh,a|b,sent1 & sent3 -> hypothesis\nh,a|b,so it is\n")
    with pytest.raises(CocogenError, match=r"(?s)line 2: .*fact that is not given.*line 3: a step must look like"):
        _ = setup(TASKS[1], data=str(tmp_path), split="dev").split
