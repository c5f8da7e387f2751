"""Who is looking where, from an ordinary camera.

>>> import eyeline
>>> first = next(iter(eyeline.track(eyeline.SAMPLE)))
>>> [face.status.value for face in first.faces]
['ok', 'ok']
"""

# Names are imported on first use (PEP 562), so that `eyeline --help` loads no network or array library.
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
