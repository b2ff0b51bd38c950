#!/bin/sh
# The decoder's unit tests, as a job of one rank.
exec "${LAUNCH:?}" 1 "${top_builddir:?}/test/unit/datatypes"
