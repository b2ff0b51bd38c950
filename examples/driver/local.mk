# The header for drivers, and a driver that test/drivers/loading.sh builds from it alone.

include_HEADERS += include/brio_driver.h
EXTRA_DIST += examples/driver/example.c
