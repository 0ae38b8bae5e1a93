#!/usr/bin/env python3
"""Runs the tests of the real binary, which $TRACEDIG names: run.py [TEST...], as in test_etl.Stacks."""
import pathlib
import sys
import unittest

sys.dont_write_bytecode = True
loader = unittest.defaultTestLoader
suite = loader.loadTestsFromNames(sys.argv[1:]) if sys.argv[1:] else loader.discover(pathlib.Path(__file__).parent)
result = unittest.TextTestRunner(stream=sys.stdout).run(suite)
for test, reason in result.skipped:
    print(f"skipped {test.id()}: {reason}")
failed = len({getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors})
print(f"{result.testsRun - failed - len(result.skipped)} passed, {failed} failed, {len(result.skipped)} skipped")
sys.exit(not result.wasSuccessful())
