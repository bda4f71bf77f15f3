#!/bin/sh
# The tests are taken out of the tree, so that they import what is installed.
away=$(mktemp -d)
cp -r test tests test_*.py "$away"
cd "$away" || exit
if python3 -c 'import pytest'; then
	python3 -m pytest --continue-on-collection-errors
else
	python3 -m unittest discover
fi
