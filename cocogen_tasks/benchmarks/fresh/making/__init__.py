"""The generators. Any change to what they write needs a new `dice.VERSION`, and new versions of the tasks."""
