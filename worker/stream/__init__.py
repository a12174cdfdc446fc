"""The live and replay workers: records in, confirmed verdicts out, offsets last."""
