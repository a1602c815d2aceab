"""Reading the files that users supply, and writing ours."""
