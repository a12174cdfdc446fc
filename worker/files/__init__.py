"""The one reader of answer and catalogue files."""
