from pathlib import Path


def extract(text):
    Path("called").touch()
    return {"number": int(text.split()[-1])}
