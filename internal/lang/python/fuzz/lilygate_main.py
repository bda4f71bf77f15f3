#!/usr/bin/python3 -B
"""Runs a harness that was written for Atheris, or one that only defines TestOneInput."""
import sys

sys.path.append("/opt/lilygate")

import runpy

import atheris

defined = runpy.run_path("/opt/lilygate/lilygate_harness.py", run_name="__main__")
atheris.Setup(sys.argv, defined["TestOneInput"])
atheris.Fuzz()
