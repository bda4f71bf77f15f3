#!/bin/sh
# The tests are taken out of the tree, so that they load what is installed.
away=$(mktemp -d)
cp -r test tests Tests "$away"
cd "$away" && phpunit --no-configuration .
