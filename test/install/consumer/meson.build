# Configured with CC=mpicc.
project('consumer', 'c')
executable('app', 'app.c', 'probe.c', dependencies: dependency('brio'))
