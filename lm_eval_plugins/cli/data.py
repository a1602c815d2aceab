from cocogen_tasks.errors import Problems
from lm_eval_plugins.cli import flags, output


def data(as_json: flags.Json = False) -> None:
    """Download, verify and list the benchmarks' files."""
    import os

    from cocogen_tasks import sources

    files, problems = [], Problems()
    for name in sources.SOURCES:
        with problems.at():
            path = sources.fetch(name)
            files.append({"name": name, "bytes": path.stat().st_size, "published": sources.is_published(name, path)})
        if problems.found and not os.environ.get("COCOGEN_DATA_DIR"):
            break  # with no network, each further file would only wait for its own time-out
    if as_json:
        output.print_json({"folder": str(sources.folder()), "files": files})
    else:
        print(f"Data folder: {sources.folder()}")
        checks = {True: "verified", False: "NOT the published file"}
        rows = [(str(file["name"]), f"{file['bytes']:,}", checks[bool(file["published"])]) for file in files]
        output.print_table(("file", "bytes", "checksum"), rows)
    problems.raise_any()
