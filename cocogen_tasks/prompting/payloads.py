"""Our names for generation settings beside the protocols' names, and what becomes of them when a server refuses one."""

from cocogen_tasks.prompting.backend import Settings

PAYLOAD_NAMES = {
    "until": ("stop", "stop_sequences"),
    "max_gen_toks": ("max_tokens", "max_completion_tokens", "max_new_tokens"),
}
#: From a name in a payload to the name that it is sent under instead, or to None where it is left out.
Adjustments = dict[str, str | None]


def adjusted_payload(payload: Settings, adjustments: Adjustments) -> Settings:
    if "sampling_params" in payload:
        return payload | {"sampling_params": adjusted_payload(payload["sampling_params"], adjustments)}
    names = ((adjustments.get(name, name), value) for name, value in payload.items())
    return {name: value for name, value in names if name is not None}


def adjusted_settings(used: Settings, adjustments: Adjustments) -> Settings:
    """With no temperature, a server samples at its own."""
    dropped = {name for name, other in adjustments.items() if other is None}
    left = {ours: None if dropped & set(PAYLOAD_NAMES.get(ours, (ours,))) else value for ours, value in used.items()}
    return left | ({"do_sample": True} if "temperature" in dropped else {})
