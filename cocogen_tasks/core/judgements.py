"""What a user's comparers have said of pairs of values. Each pair is judged once, since a judge may cost money."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

from cocogen_tasks.core.errors import CocogenError

_KEY_LENGTH = 24


class NotJudged(CocogenError):
    """Signals that a pair has no stored judgement, where no comparer may be loaded to make one."""


class Judgements:
    def __init__(self, checksums: Mapping[str, str], comparers: Mapping[str, Callable[[Any, Any], Any]]) -> None:
        """Takes comparers and their checksums by name, as in `FILE.py:NAME`. A stored schema has only checksums."""
        self._checksums, self._comparers = checksums, comparers
        self.known: dict[str, bool] = {}
        #: Stores each new judgement as it is made.
        self.keep: Callable[[str, bool], None] | None = None

    def key(self, comparer: str, answer: Any, gold: Any) -> str:
        pair = json.dumps([self._checksums.get(comparer), answer, gold])
        return hashlib.sha256(pair.encode()).hexdigest()[:_KEY_LENGTH]

    def learn_from(self, other: "Judgements | None") -> None:
        self.known = (other.known if other else {}) | self.known

    def recall(self, comparer: str, answer: Any, gold: Any) -> bool | None:
        """Gives the judgement of a pair, or None if there has been none."""
        return self.known.get(self.key(comparer, answer, gold))

    def judge(self, comparer: str, answer: Any, gold: Any) -> bool:
        if (key := self.key(comparer, answer, gold)) not in self.known:
            self.known[key] = self._ask(comparer, answer, gold)
            if self.keep:
                self.keep(key, self.known[key])
        return self.known[key]

    def _ask(self, comparer: str, answer: Any, gold: Any) -> bool:
        pair = f"the answer {answer!r:.80} and the gold {gold!r:.80}"
        if comparer not in self._comparers:
            raise NotJudged(
                f"{comparer} has not judged {pair}, and reading a run loads none of your code. "
                "To have it loaded, give your schema with --schema."
            )
        try:
            said = self._comparers[comparer](answer, gold)
            said = said.item() if hasattr(said, "item") else said  # numpy's and torch's truth values
        except (Exception, SystemExit) as error:  # a user's own code
            raise CocogenError(
                f"{comparer} failed on {pair}: {error!r}. The answers are kept, so the next run only scores them."
            ) from None
        if not isinstance(said, bool):
            raise CocogenError(
                f"{comparer} must return True or False, and gave {said!r:.80} for {pair}. "
                "Compare a similarity with a threshold."
            )
        return said
