"""The jobs that users run. They join the stages, and own the threads."""
