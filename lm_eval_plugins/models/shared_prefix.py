"""The back end: it turns the harness's requests into rows, and leaves to `hf` what it can't speed up."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import handle_stop_sequences, normalize_gen_kwargs, postprocess_generated_text
from lm_eval.utils import simple_parse_args_string
from tqdm import tqdm

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.formats.reading.thinking import opened_by
from lm_eval_plugins.internals import set_process
from lm_eval_plugins.models import NAME, support
from lm_eval_plugins.models.decoding import Decoding
from lm_eval_plugins.models.engine import Engine, Row
from lm_eval_plugins.models.grouping import share
from lm_eval_plugins.models.products import Copies
from lm_eval_plugins.models.schemas import Schemas

logger = logging.getLogger("lm_eval.cocogen")


class SharedPrefixLM(HFLM):
    """Takes the arguments of `hf`. Without a batch size it takes the largest that fits, up to `max_batch_size`."""

    def __init__(self, pretrained: Any, batch_size: int | str | None = None, **arguments: Any) -> None:
        super().__init__(pretrained, batch_size=1 if batch_size is None else batch_size, **arguments)
        self._rows = None if batch_size is None or str(batch_size).startswith("auto") else int(batch_size)
        self._said: set[str] = set()
        self._schemas = cache(self._make_schemas)  # which a copy of this model shares
        # Packed weights are kept for the next call, unless the model is the caller's, who may train it in between.
        self._kept: Copies | None = {} if isinstance(pretrained, str) else None
        if hasattr(self, "accelerator"):
            # `hf` shares out the work only among GPUs: on CPUs each of its processes would do all of it.
            set_process(self, self.accelerator.process_index, self.accelerator.num_processes)

    @classmethod
    def create_from_arg_obj(cls, arg_dict: dict[str, Any], additional_config: dict[str, Any] | None = None) -> Any:
        given = {name: value for name, value in (additional_config or {}).items() if value is not None}
        if given.get("batch_size") == 1:  # the command line's default: a typed `--batch_size 1` arrives as text
            del given["batch_size"]
        return cls(**given | arg_dict)

    @classmethod
    def create_from_arg_string(cls, arg_string: str, additional_config: dict[str, Any] | None = None) -> Any:
        return cls.create_from_arg_obj(simple_parse_args_string(arg_string), additional_config)

    def obstacle(self) -> str | None:
        """The reason why every request must take the stock path, or None."""
        return "it runs in mixed precision" if self.mixed_precision_dtype else support.obstacle(self.model)

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = False) -> list[str]:
        obstacle = self.obstacle()
        prepared = [obstacle or self._row(index, *request.args) for index, request in enumerate(requests)]
        for request, row in zip(requests, prepared, strict=True):
            if isinstance(row, str) and "structured_outputs" in request.args[1]:
                raise CocogenError(
                    f"cocogen_constrained needs the fast path of {NAME}, which can't be used because {row}."
                )
        rows = [row for row in prepared if isinstance(row, Row)]
        texts = self._generate(rows, requests, disable_tqdm) if rows else {}
        if stock := [index for index in range(len(requests)) if index not in texts]:
            for reason in sorted({reason for reason in prepared if isinstance(reason, str)} - self._said):
                logger.warning("%s is running as plain hf, because %s.", NAME, reason)
                self._said.add(reason)
            texts.update(zip(stock, super().generate_until([requests[i] for i in stock], disable_tqdm), strict=True))
        return [texts[index] for index in range(len(requests))]

    def _settings(self, requested: dict[str, Any]) -> tuple[list[str], int, dict[str, Any]]:
        settings = dict(normalize_gen_kwargs(requested, self.max_gen_toks))
        end = self.tok_decode(self.eot_token_id, skip_special_tokens=False)
        return handle_stop_sequences(settings.pop("until"), eos=end), settings.pop("max_gen_toks"), settings

    def _row(self, index: int, context: str, requested: dict[str, Any]) -> Row | str:
        """Turns a request into a row, or gives the reason why it can't be one."""
        stops, budget, settings = self._settings(requested)
        decoding = Decoding(self.model, settings)
        if obstacle := decoding.obstacle():
            return obstacle
        if not 0 < budget < self.max_length:
            return "max_gen_toks leaves no room for a prompt"
        ids, _ = self.tok_batch_encode(
            [context], left_truncate_len=self.max_length - budget, truncation=self.truncation
        )
        if not ids.numel():
            return "a prompt is empty"
        if ids.numel() + budget > support.longest_sequence(self.model.config):
            return "prompts reach the positions that the model rescales or cuts into chunks"
        prompt = ids[0].numpy().astype(np.int32)
        guide = self._schemas().guide(decoding.schema) if decoding.schema else None
        if guide:
            decoding.end_tokens.add(self.eot_token_id)
        if guide and decoding.may_think:
            guide = self._schemas().after_thinking(guide, is_open=bool(opened_by(context)))
        return Row(index, prompt, None, budget, decoding.chooser(guide), decoding.stopper(self.tokenizer, stops))

    def _make_schemas(self) -> Schemas:
        vocabulary = max(self.model.get_output_embeddings().weight.shape[0], len(self.tokenizer))
        return Schemas(self.tokenizer, vocabulary, self.eot_token_id)

    def _generate(self, rows: Sequence[Row], requests: Sequence[Instance], quiet: bool) -> dict[int, str]:
        ordered = []
        for position, prefix in share([row.prompt for row in rows]):
            rows[position].prefix = prefix
            ordered.append(rows[position])
        batch = self._rows or support.largest_batch(self.model, ordered, int(self.max_batch_size or 64))
        logger.info("%s is decoding up to %d rows at a time.", NAME, batch)
        texts = {}
        finished = Engine(self.model, ordered, batch, self._copies(ordered, batch)).run()
        progress = {"total": len(rows), "desc": "Running generate_until requests", "smoothing": 0}
        for row in tqdm(finished, **progress, disable=quiet or self.rank != 0):
            arguments = requests[row.index].args
            texts[row.index] = self._text(row.generated, self._settings(arguments[1])[0])
            self.cache_hook.add_partial("generate_until", arguments, texts[row.index])
        return texts

    def _copies(self, rows: Sequence[Row], batch: int) -> Copies | None:
        if not (self._kept or support.has_room_to_pack(self.model, rows, batch)):
            return None
        return {} if self._kept is None else self._kept

    def _text(self, tokens: list[int], stops: list[str]) -> str:
        end = self.think_end_token
        if not isinstance(end, int):
            return str(postprocess_generated_text(self.tok_decode(tokens), stops, end))
        after = len(tokens) - tokens[::-1].index(end) if end in tokens else 0
        return str(postprocess_generated_text(self.tok_decode(tokens[after:]).lstrip(), stops, None))
