"""SemEval-2019 Task 8, by the method of Gupta et al.'s SolomonLab system. See docs/triage.md."""
