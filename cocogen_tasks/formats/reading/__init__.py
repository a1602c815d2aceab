"""The parts of finding an answer in a completion. They know no format, and `Format.read` calls them in turn."""
