"""The formats that are written by hand for this benchmark."""
