#!/bin/sh
# The tests are taken out of the tree, so that they load what is installed.
away=$(mktemp -d)
cp -r t "$away" && cd "$away" && prove -I. --recurse t
