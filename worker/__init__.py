"""Events, the scorer, the Faust agents and the `amif` command."""
