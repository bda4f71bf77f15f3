#!/bin/bash
# Prints the state, name, version and architecture of each package.
# shellcheck disable=SC2016 # The fields are dpkg-query's.
exec dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Version} ${Architecture}\n'
