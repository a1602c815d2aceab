"""Where keys and values are kept: each row's own in a slot, and each prefix's once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from torch import Tensor

from lm_eval_plugins.models.blocks import Block
from lm_eval_plugins.models.pages import untouched_zeros

_GROWTH = 1.25


@dataclass(frozen=True, eq=False)
class Stored:
    """A prefix's keys and values by layer. Its first token is at position `start`."""

    start: int
    #: By layer, whether to pack them.
    packs: Sequence[bool]
    layers: dict[int, Block] = field(default_factory=dict)

    def keep(self, layer: int, keys: Tensor, values: Tensor) -> None:
        self.layers[layer] = Block(keys, values, self.packs[layer])


class Slots:
    """The rows' own keys and values: per layer, (2, slots, heads, positions, width). It grows as rows do."""

    def __init__(self, count: int, positions: int = 0) -> None:
        self.count, self.positions = count, positions
        self.layers: dict[int, Tensor] = {}

    def reserve(self, positions: int) -> None:
        if positions > self.positions:
            self.positions = max(positions, int(self.positions * _GROWTH))

    def layer(self, index: int, keys: Tensor) -> Tensor:
        old = self.layers.get(index)
        if old is None or old.shape[3] < self.positions:
            # Zeros, since a masked position is still multiplied, and garbage there could be NaN.
            self.layers[index] = untouched_zeros(keys, (2, self.count, keys.shape[0], self.positions, keys.shape[2]))
            if old is not None:
                self.layers[index][:, :, :, : old.shape[3]] = old
        return self.layers[index]

    def move(self, source: int, target: int, length: int) -> None:
        for layer in self.layers.values():
            layer[:, target, :, :length] = layer[:, source, :, :length]

    def hand_over(self, prefix: Stored) -> None:
        """Empties the one slot into a prefix, layer by layer."""
        for index in list(self.layers):
            prefix.keep(index, *self.layers.pop(index)[:, 0])
