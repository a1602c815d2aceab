from cocogen_tasks.core.errors import Problems
from lm_eval_plugins.cli import flags, output


def data(as_json: flags.Json = False) -> None:
    """Download, verify and list the benchmarks' files."""
    import os

    from cocogen_tasks.benchmarks import BENCHMARKS
    from cocogen_tasks.files import sources

    files, problems = [], Problems()
    pinned = {name: source for benchmark in BENCHMARKS.values() for name, source in benchmark.sources.items()}
    for name, source in pinned.items():
        with problems.at():
            path = sources.fetch(name, source)
            files.append({"name": name, "bytes": path.stat().st_size, "published": source.matches(path)})
        if problems.found and not os.environ.get("COCOGEN_DATA_DIR"):
            break  # with no network, each further file would only wait for its own time-out
    if as_json:
        output.print_json({"folder": str(sources.folder()), "files": files})
    else:
        print(f"Data folder: {sources.folder()}")
        checks = {True: "verified", False: "NOT the published file"}
        rows = [(str(file["name"]), f"{file['bytes']:,}", checks[bool(file["published"])]) for file in files]
        output.print_table(("file", "bytes", "checksum"), rows)
    output.warn(source.caveat for source in pinned.values() if source.caveat)
    problems.raise_any()
