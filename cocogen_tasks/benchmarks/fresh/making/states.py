"""Stories in which things are made, moved, packed, changed and used up."""

from dataclasses import dataclass, field

from cocogen_tasks.benchmarks.fresh.making import FIRST_NAMES, Dice
from cocogen_tasks.benchmarks.propara.structures import Paragraph, StateTable
from cocogen_tasks.core.notes import listed


@dataclass(frozen=True)
class StoryLevel:
    #: The things and the boxes that are there at the start, and the rooms.
    things: int
    boxes: int
    rooms: int
    #: Events that happen in this order, and those that are shuffled in among them. `a|b` is one or the other.
    ordered: str = ""
    others: str = ""


LEVELS = {
    1: StoryLevel(1, 0, 2, "move"),
    2: StoryLevel(2, 0, 3, "move", "move|use_up"),
    3: StoryLevel(2, 0, 4, "move", "idle move|make|change|use_up"),
    4: StoryLevel(2, 1, 4, "pack carry", "idle move|change|join"),
    5: StoryLevel(3, 1, 4, "pack carry unpack carry", "idle join|swap change|make"),
    6: StoryLevel(3, 2, 5, "pack nest carry unpack carry", "idle join swap|clear use_up|change"),
    7: StoryLevel(3, 2, 5, "pack nest carry unpack pack carry", "idle join swap clear make|change"),
    8: StoryLevel(3, 2, 5, "pack nest carry unpack pack carry unpack carry", "idle join swap clear change move|use_up"),
}
_COLOURS = "red blue green white black grey brown pink yellow purple small large old new".split()
_THINGS = """
    key coin candle spoon whistle ribbon marble button pencil bell ring cup brush badge comb doll kite lamp mask
    plate scarf shell stamp thimble ticket torch vase watch magnet feather
""".split()
#: A box fits into the ones after it.
_BOXES = ("pouch", "bag", "box", "basket", "suitcase", "crate", "trunk")
_ROOMS = """
    kitchen attic cellar garage office pantry library hall studio bedroom workshop laundry nursery lobby gallery
    shed barn gym lounge study
""".split()
_SURNAMES = """
    Abe Berg Costa Diaz Eze Fox Gill Holt Ito Jones Khan Lund Moss Novak Okafor Park Quinn Rossi Silva Tan Usman
    Vega Webb Young Zhou Adler Bose Cruz Dunn Frey
""".split()
_OPENINGS = ("At first", "At the start", "To begin with", "Early in the day", "When the story begins")
_MOVES = (
    "{who} carries {a} to {to}.",
    "{who} takes {a} to {to}.",
    "{who} moves {a} into {to}.",
    "{who} walks to {to} with {a}.",
    "{a} is brought to {to} by {who}.",
    "{who} fetches {a} and leaves it in {to}.",
)
_PACKS = ("{who} puts {a} into {b}.", "{who} fetches {a} and packs it in {b}.", "{a} is placed inside {b} by {who}.")
_SENTENCES = {
    "move": (*_MOVES, "{who} brings {a} to {to} from {at}.", "{who} takes {a} from {at} to {to}."),
    "carry": _MOVES,
    "pack": _PACKS,
    "nest": _PACKS,
    "unpack": (
        "{who} takes {a} out of {b} and sets it down.",
        "{who} removes {a} from {b} and leaves it on the floor.",
        "{a} falls out of {b} onto the floor.",
    ),
    "join": (
        "{who} fetches {a} and sets it next to {b}.",
        "{who} moves {a} to the room where {b} is.",
        "{a} is brought over and left beside {b}.",
    ),
    "swap": (
        "{who} swaps the places of {a} and {b}.",
        "{a} and {b} trade places.",
        "{who} makes {a} and {b} switch rooms.",
    ),
    "clear": ("{who} moves everything in {at} to {to}.", "{who} brings to {to} everything that is in {at}."),
    "make": (
        "{who} makes {new} in {to}.",
        "In {to}, {who} creates {new}.",
        "{who} goes to {to} and crafts {new} there.",
    ),
    "change": ("{who} turns {a} into {new}.", "{a} is reshaped into {new} by {who}.", "{who} remakes {a} as {new}."),
    "use_up": ("{who} destroys {a}.", "{who} burns {a} until nothing is left.", "{a} is ground to dust by {who}."),
    "idle": (
        "{who} thinks of taking {a} to {to}, but does not.",
        "{who} looks for {a} in {to} and does not find it.",
        "{who} walks to {to} without {a}.",
        "{who} never carries out the plan to move {a} to {to}.",
        "{who} wishes that {a} were in {to}.",
        "{who} refuses to bring {a} to {to}.",
    ),
}


class _Impossible(Exception):
    """Signals that no thing can take part in the next event."""


@dataclass
class _World:
    dice: Dice
    rooms: list[str]
    boxes: list[str]
    unmade: list[str]
    #: By thing, the room or the box that it is directly in. What does not exist is not here.
    within: dict[str, str] = field(default_factory=dict)
    last_box: str = ""

    def room_of(self, thing: str) -> str | None:
        place = self.within.get(thing)
        return self.room_of(place) if place in self.within else place

    def pick(self, items: list[str]) -> str:
        if not items:
            raise _Impossible
        return self.dice.pick(items)

    def happen(self, kind: str) -> dict[str, str]:
        """Gives the parts of its sentence. Only what is in no box is moved by name."""
        within, loose = self.within, [thing for thing, place in self.within.items() if place in self.rooms]
        small = [thing for thing in loose if thing not in self.boxes]
        if kind == "unpack":
            a = self.pick([thing for thing in within if thing not in loose and within[thing] in loose])
            self.last_box, within[a] = within[a], within[within[a]]
            return {"a": a, "b": self.last_box}
        if kind in ("pack", "nest"):
            a = self.pick(small if kind == "pack" else [box for box in self.boxes[:-1] if box in loose])
            takers = [box for box in self.boxes[self.boxes.index(a) + 1 if kind == "nest" else 0 :] if box in loose]
            within[a] = self.last_box = self.pick(takers[:1] if self.dice.chance(0.6) else takers)
            return {"a": a, "b": within[a]}
        movable = {"carry": [box for box in loose if box == self.last_box], "change": small, "use_up": small}
        a = self.pick(movable.get(kind, loose))
        at, to = within[a], self.pick([room for room in self.rooms if room != within[a]])
        parts = {"a": a, "at": at, "to": to}
        if kind in ("join", "swap"):
            b = parts["b"] = self.pick([thing for thing in loose if within[thing] != at])
            within[a], within[b] = within[b], at if kind == "swap" else within[b]
        elif kind in ("make", "change"):
            new = parts["new"] = self.unmade.pop()
            within[new] = to if kind == "make" else within.pop(a)
        elif kind == "use_up":
            del within[a]
        elif kind != "idle":
            within |= {thing: to for thing in (loose if kind == "clear" else [a]) if within[thing] == at}
        return parts


def make(dice: Dice, number: int) -> tuple[Paragraph, StateTable]:
    while True:
        try:
            return _story(dice, LEVELS[number])
        except _Impossible:
            continue


def _story(dice: Dice, level: StoryLevel) -> tuple[Paragraph, StateTable]:
    kinds = level.ordered.split()
    for choice in level.others.split():
        kinds.insert(dice.pick(range(len(kinds) + 1)), dice.pick(choice.split("|")))
    # In a long story two things share a noun.
    nouns = dice.some(_THINGS, level.things + 1)
    nouns[0] = nouns[1] if level.boxes > 1 else nouns[0]
    things = [f"{colour} {noun}" for colour, noun in zip(dice.some(_COLOURS, len(nouns)), nouns, strict=True)]
    boxes = sorted(dice.some(_BOXES, level.boxes), key=_BOXES.index)
    world = _World(dice, dice.some(_ROOMS, level.rooms), boxes, [things.pop()])
    world.within = {thing: dice.pick(world.rooms) for thing in dice.shuffled([*things, *boxes])}
    everything, people = [*world.within, *world.unmade], [_person(dice) for _ in range(1 + (len(kinds) > 2))]
    start = listed([f"the {thing} is in the {room}" for thing, room in world.within.items()])
    sentences = [f"{dice.pick(_OPENINGS)}, {start}{'. Only rooms count as places' if boxes else ''}."]
    states = [{thing: world.room_of(thing) for thing in everything}] * 2
    for kind in kinds:
        parts = {name: f"{_article(name, text)} {text}" for name, text in world.happen(kind).items()}
        sentence = dice.pick(_SENTENCES[kind]).format(who=dice.pick(people), **parts)
        sentences.append(sentence[0].upper() + sentence[1:])
        states.append({thing: world.room_of(thing) for thing in everything})
    names = tuple(dice.shuffled([thing for thing in everything if thing not in world.unmade]))
    return Paragraph(tuple(sentences), names), StateTable(
        names, tuple(tuple(s[name] for s in states) for name in names)
    )


def _person(dice: Dice) -> str:
    return f"{dice.pick(FIRST_NAMES)} {dice.pick(_SURNAMES)}"


def _article(part: str, text: str) -> str:
    return "the" if part != "new" else "an" if text[0] in "aeiou" else "a"
