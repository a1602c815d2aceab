"""The flags that any answer can have, and the warnings that name their real cause."""

from collections import Counter
from collections.abc import Iterable, Sequence

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.scoring.scorer import Sample

GLOSSARY = {
    "missing": "The file has no completion for the example.",
    "refused": "The model declined to answer, or a content filter blocked the prompt or the answer.",
    "exception": "Your function raised an exception.",
    "malformed_call": "The server rejected the model's function call or JSON. We read the part that its error quoted.",
    "empty": "The model or its server sent no text.",
    "still_thinking": "The model never closed its thinking, so it gave no answer.",
    "repetition": "The model ended in a loop.",
    "over_limit": "The answer is past a limit on length, nesting or nodes.",
    "reader_error": "The format's reader raised an error.",
    "undecoded_tokens": "The text has a tokenizer's own signs in place of spaces and line breaks.",
    "unknown_mark": "The text has a tag that is not a known mark, and it is never closed or the answer is in doubt.",
    "cut_off": "The model ran out of tokens or, where that is not known, the text ends before its structure does.",
    "unreadable": "No structure could be read.",
    "incomplete": "The model chose to stop before its structure was complete.",
    "no_call": "The server sent text in place of a function call. The text is read, but a program would find no call.",
    "several_answers": "The model gave several different answers, and the last counts.",
    "unread_parts": "Some text looks like a part of the answer, and was not read.",
    "repaired": "The answer was read, though the standard parser or the schema would refuse it as it stands.",
    "ambiguous_number": "A number such as 1,234 could be either of two, and is scored as neither.",
    "continued_input": "The model went on with the input, for example with steps of its own.",
    "prompt_cut": "The server counted too few tokens for the model to have seen the whole prompt.",
    "off_schema": "A schema was sent with --constrained, but the answer is not a JSON document.",
    "ged_upper_bound": "The graph is too large for an exact edit distance.",
}
#: An answer that failed outright is put down to the first of these that it has.
CAUSES = tuple(GLOSSARY)[: list(GLOSSARY).index("incomplete") + 1]

_ALWAYS = {
    "missing": "have no completion in the file, and count as unparsed.",
    "empty": "got an empty answer, and count as unparsed. That is often an outage: check the server, and run them "
    "again. That takes --again for `cocogen run`, and no --use_cache for lm_eval.",
    "refused": "were refused by the model or blocked by a content filter, and count as unparsed.",
    "exception": "made your function raise an exception, and count as unparsed. The report has the messages.",
    "prompt_cut": "had their prompt cut by the server. Raise the server's context, or lower --shots.",
    "over_limit": "are past a limit on length, nesting or nodes, and count as unparsed.",
    "undecoded_tokens": "hold tokens that were not decoded, such as Ġ for a space. Check the server's tokenizer.",
    "reader_error": "made the format's reader raise an error, and count as unparsed.",
    "ged_upper_bound": "are too large for an exact edit distance, so ged is an upper bound.",
    "ambiguous_number": "hold a number such as 1,234 beside an input with decimal commas, which counts as wrong.",
    "no_call": "came as text and not as a function call. They are read, but are not well formed, since a program "
    "would find no call. Check that the server can parse this model's calls.",
    "off_schema": "are not JSON, though a schema was sent. The server may not support response_format.",
}
_IF_COMMON = {
    "still_thinking": "ended while the model was thinking. Raise the budget with --gen_kwargs max_gen_toks=N.",
    "malformed_call": "were rejected by the server as malformed, so a program would have got an error.",
    "repetition": "end in a loop: the model repeats itself, so more tokens will not help.",
    "unknown_mark": "hold a tag that is not a known mark. If it ends the model's thinking, give it in --model_args "
    "as think_end_token. If it is an end token, have the server stop at it.",
    "cut_off": "end before their structure is complete. If the model ran out of tokens, "
    "raise the budget with --gen_kwargs max_gen_toks=N.",
    "incomplete": "stop early, although the model had tokens left.",
    "continued_input": "go on with the input where the answer should begin.",
    "several_answers": "have several different answers, of which the last counts.",
    "unread_parts": "hold text that looks like a part of the answer and was not read.",
    "repaired": "were read only after a repair. well_formed is the score of a strict reader.",
}
COMMON_SHARE = 0.05


def cause_of(flags: Sequence[str]) -> str | None:
    if "repetition" in flags:
        return "repetition"  # also while thinking, where more tokens would not help either
    # An answer that was read in spite of a strange tag did not fail by it.
    causes = (
        cause for cause in CAUSES if cause != "unknown_mark" or "unreadable" in flags or "several_answers" in flags
    )
    return next((cause for cause in causes if cause in flags), None)


def count_flags(samples: Iterable[Sample]) -> Counter[str]:
    return Counter(flag for sample in samples for flag in sample.flags)


def cautions(flags: Sequence[Sequence[str]], benchmark: AnyBenchmark) -> list[str]:
    """Words the warnings that the examples' flags call for. Each failed answer counts under one cause."""
    counts: Counter[str] = Counter()
    for raised in flags:
        counts.update(flag for flag in raised if flag not in CAUSES or flag == cause_of(raised))
    notes = {flag: note for flag, note in _ALWAYS.items() if counts[flag]}
    if_common = _IF_COMMON | dict(benchmark.specifics.cautions)
    notes |= {flag: note for flag, note in if_common.items() if counts[flag] > COMMON_SHARE * len(flags)}
    return [f"{counts[flag]} of {len(flags)} examples {note}" for flag, note in notes.items()]
