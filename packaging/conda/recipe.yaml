# rattler-build build --recipe packaging/conda: makes one package for each MPI in variants.yaml.
package:
  name: brio
  version: 1.2.0

source:
  path: ../..

build:
  number: 0
  string: mpi_${{ mpi }}_h${{ hash }}_0
  skip: not linux
  script:
    - autoreconf -i
    - ./configure --prefix="$PREFIX" MPICC="$PREFIX/bin/mpicc" MPIFC=no --disable-static --with-jansson
    - make -j"$CPU_COUNT"
    - make install

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - autoconf
    - automake
    - libtool
    - make
  host:
    - ${{ mpi }}
    - jansson
    - libaio
    - liburing
  run:
    - ${{ mpi }}

tests:
  - script:
      - brio info
      - brio-conform --version

about:
  summary: MPI-IO that takes the place of an MPI library's ROMIO or OMPIO
