"""Back-fill: fills the replay topic from a file or from the live topic."""
