"""Compiles a slot filler with DSPy's BootstrapFewShot, as JSON. `study_improve.py` serves the model.

python scripts/run_dspy.py URL JOB.json ANSWERS.json
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dspy
from pydantic import create_model


def main(url: str, job_file: str, answers_file: str) -> None:
    job = json.loads(Path(job_file).read_bytes())
    slots = create_model("GetWeather", **dict.fromkeys(job["slots"], (str | None, None)))

    class FillSlots(dspy.Signature):
        """Fill in the GetWeather from the request. Leave out any field that it does not settle."""

        request: str = dspy.InputField()
        answer: slots = dspy.OutputField()

    def filled(holder: dspy.Example) -> dict[str, str]:
        return {name: value for name, value in holder.answer.model_dump().items() if value}

    def is_right(example: dspy.Example, prediction: dspy.Prediction, trace: object = None) -> bool:
        return json.dumps(filled(example)).casefold() == json.dumps(filled(prediction)).casefold()

    dspy.configure(
        lm=dspy.LM(
            "openai/local", model_type="chat", api_base=url, api_key="none", temperature=0, cache=False, timeout=3600
        )
    )
    dspy.configure(adapter=dspy.JSONAdapter())  # a small model copies the placeholders of the default one
    rows = [dspy.Example(request=row["input"], answer=slots(**row["output"])) for row in job["train"]]
    optimiser = dspy.BootstrapFewShot(metric=is_right, max_errors=len(rows))
    program = optimiser.compile(dspy.Predict(FillSlots), trainset=[row.with_inputs("request") for row in rows])

    def answer(row: dict) -> dict[str, str] | None:
        try:
            return filled(program(request=row["input"]))
        except Exception as error:  # an answer that DSPy can't read is a failure, as an unreadable one is for us
            print(f"{row['id']}: {type(error).__name__}", file=sys.stderr)
            return None

    with ThreadPoolExecutor(len(job["test"])) as threads:
        answers = dict(zip((row["id"] for row in job["test"]), threads.map(answer, job["test"]), strict=True))
    Path(answers_file).write_text(json.dumps(answers), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
