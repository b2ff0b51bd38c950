# Two-phase I/O.

library_sources += \
	adio/collective/aggregator.c \
	adio/collective/aggregator_selection.c \
	adio/collective/aggregator_selection.h \
	adio/collective/buffer_io.c \
	adio/collective/buffer_io.h \
	adio/collective/domain_assignment.c \
	adio/collective/domain_assignment.h \
	adio/collective/exchange.c \
	adio/collective/exchange.h \
	adio/collective/exchange_roles.h \
	adio/collective/file_domains.c \
	adio/collective/file_domains.h \
	adio/collective/inline_record.c \
	adio/collective/inline_record.h \
	adio/collective/message.c \
	adio/collective/message.h \
	adio/collective/occupancy.c \
	adio/collective/occupancy.h \
	adio/collective/packets.c \
	adio/collective/plan.c \
	adio/collective/plan.h \
	adio/collective/router.c \
	adio/collective/router.h \
	adio/collective/sender.c \
	adio/collective/staging.c \
	adio/collective/staging.h \
	adio/collective/staging_pool.c \
	adio/collective/staging_pool.h \
	adio/collective/strategy.c \
	adio/collective/strategy.h \
	adio/collective/two_phase.c \
	adio/collective/two_phase.h
