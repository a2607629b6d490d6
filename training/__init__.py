"""The recipes behind every checkpoint in weights/. Run one as `python -m training.NAME`."""
