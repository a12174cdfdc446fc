"""The AMIF network. Equation numbers are those of the paper named in docs/model.md."""
