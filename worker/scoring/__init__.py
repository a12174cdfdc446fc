"""The one scoring path, shared by both workers and by `amif score`."""
