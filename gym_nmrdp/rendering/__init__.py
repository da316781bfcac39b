"""Text and pictures of tasks and machines. All but `text` and `route` load matplotlib."""
