"""The columns of a file that `cocogen review` writes, and that can be read back as data."""

from dataclasses import dataclass
from typing import Any

from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.core.structures import CHECKED

REVIEW_VERSION = 4
#: It stands in place of `agreement` in the sheet of a triage.
CONFIDENCE = "confidence"
#: It says that a label was copied from a draft.
FROM_COLUMN = "label_from"
#: Those of a review with a line for each value. Any other column of it is a tag.
REVIEW_COLUMNS = (
    *("id", "field", "gold", "suggested", "agreement", "note", "input"),
    *(CONFIDENCE, CHECKED, FROM_COLUMN, "place", "format_version"),
)
#: And those that it has only if its data needs them: `train` on a training row, and the names of an input's fields.
SPLIT_COLUMN, INPUT_FIELDS_COLUMN = "review_split", "review_inputs"
#: In a review with a line for each row, its `Layout` as JSON.
LAYOUT_COLUMN = "review_columns"
LEAVE_OUT, DRAFT = "(leave out)", "model-labelled draft"
#: Under `FROM_COLUMN` in the sheet of a triage: where an empty gold cell gets its label, once its row is edited.
FROM_THE_ANSWER, FROM_THE_CHECKERS = "the answer, unless you correct it", "the checkers, if you tick it"


def in_an_empty_cell(key: str, shape: Shape) -> dict[str, Any]:
    """Gives what a member's empty cell adds to a document: null or an empty list, if the schema allows one."""
    types = shape.member(key).types
    return {key: None} if "null" in types else {key: []} if "array" in types else {}


@dataclass(frozen=True)
class Layout:
    """The columns of a user's own file."""

    inputs: list[str]
    #: For each column of gold, the member of the document that it holds, or "" if it holds all of it.
    answers: dict[str, str]
    #: Those and the tags, in the file's order.
    columns: list[str]

    def ours(self, name: str) -> str:
        """Names a column that a review adds, which gives way to one of the user's."""
        return self.ours(f"review_{name}") if name in self.columns else name

    def suggested(self, column: str) -> str:
        return self.ours(f"suggested_{column}")
