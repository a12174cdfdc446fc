"""Speed beside what one would write instead. See docs/speed.md."""
