"""The jobs that users run. They join the stages, and own the threads."""

import lazy_loader

# These two are public as modules: `eyeline.study.new`, `eyeline.review.exam`.
__getattr__ = lazy_loader.attach(__name__, ["review", "study"])[0]
