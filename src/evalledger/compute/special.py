"""The functions of `scipy.special` that the statistics use.

SciPy copies every name that NumPy has, which would load NumPy's Fortran tools and test kit, and
nearly double the time of this import. Those two wait until someone uses them.
"""

import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

import numpy as np

for _name in ("f2py", "testing"):
    if f"numpy.{_name}" not in sys.modules and (_spec := find_spec(f"numpy.{_name}")):
        assert _spec.loader
        _spec.loader = LazyLoader(_spec.loader)
        sys.modules[_spec.name] = _module = module_from_spec(_spec)
        _spec.loader.exec_module(_module)
        setattr(np, _name, _module)

from scipy.special import bdtr, betainc, ndtri, stdtr, stdtrit  # noqa: E402

__all__ = ["bdtr", "betainc", "ndtri", "stdtr", "stdtrit"]
