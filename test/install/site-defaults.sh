#!/bin/sh
# brio.conf: which section applies to a name, what brio info says of it, and that an open agrees.
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"
export BRIO_CONFIG="$scratch/brio.conf"
accented=$(printf 'd\303\251j\303\240')
mkdir -p data/deep data2 'odd [1]x #y' "$accented" aliased
ln -s data/deep link
ln -s aliased alias
ln -s data/deep/new dangling
: >data/deep/old
ln -s data/deep/old file-link

# expect_hint PATH KEY VALUE SOURCE
expect_hint() {
    expect_status 0 "$brio" info "$1" >/dev/null
    expect_match out "^  $2 +$3 +\\((.*/)?$4\\)\$"
}

cat >plain.conf <<END
cb_nodes = 1
cb_block_size = 64K
[$scratch/data]
cb_nodes = 4
cb_buffer_size = 2M
[$scratch/data/deep/]
cb_nodes = 7
[tmpfs]
cb_nodes = 9
file_perm = 640
[$scratch/odd [1]x #y]  # see [2]
cb_nodes = 12
[$scratch/$accented]
cb_nodes = 14
[$scratch/alias]
cb_nodes = 16
[/dev/shm/]
file_perm = 600
[lustre]
cb_block_size = 1M
END

echo "== The longest path wins, then the type, then the global lines"
cp plain.conf brio.conf
expect_hint data/new cb_nodes 4 brio.conf:4
expect_match out '^  cb_block_size +65536 .*brio.conf:2'
expect_lines err
for name in data/deep data/deep/old ufs:link/new link/../deep/new dangling file-link; do
    expect_hint $name cb_nodes 7 brio.conf:7
    expect_match out '^  cb_buffer_size +2097152 .*brio.conf:5'
done
(cd link && expect_hint new cb_nodes 7 brio.conf:7)
expect_hint data2/new cb_block_size 65536 brio.conf:2
expect_no_match out 'brio.conf:[45]'
expect_hint /dev/shm/new cb_nodes 9 brio.conf:9
expect_match out '^  file_perm +0*600 .*brio.conf:18'
expect_hint 'odd [1]x #y/new' cb_nodes 12 brio.conf:12
expect_hint "$accented/new" cb_nodes 14 brio.conf:14
expect_hint aliased/new cb_nodes 16 brio.conf:16

echo "== The user's settings win"
echo 'cb_nodes 20' >user-hints
(export ROMIO_HINTS=user-hints && expect_hint data/new cb_nodes 20 'hints file')
expect_match out '^  cb_buffer_size +2097152 .*brio.conf:5'
(export BRIO_HINTS=cb_nodes=21 && expect_hint data/new cb_nodes 21 environment)

echo "== Line ends, a byte-order mark, spacing, quotes and letter case change nothing"
for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/^\[\(.*\)\]$/\t[ "\1"\xc2\xa0] /; s/ = /\t/' \
    's/.*/\U&/'; do
    sed "$edit" plain.conf >brio.conf
    expect_hint link/new cb_nodes 7 brio.conf:7
    expect_hint /dev/shm/new cb_nodes 9 brio.conf:9
done
iconv -f UTF-8 -t UTF-16 plain.conf >brio.conf
expect_hint link/new cb_nodes 7 brio.conf:7

echo "== Invalid lines are named, and their sections apply to no file"
printf '%s\n' 'cb_nodes 2' '[/' 'cb_block_size 1M' '[data/deep]' 'cb_block_size 1M' '[lustr]' \
    'cb_nodes many' '[/no/such]' '[NFS4]' >brio.conf
expect_hint data/deep/new cb_nodes 2 brio.conf:1
expect_no_match out 'brio.conf:[2-9]|^ignored'
expect_match err "brio.conf:2: .*'\\]'"
expect_match err 'brio.conf:4: .*absolute path'
expect_match err "brio.conf:6: unknown filesystem type: 'lustr'"
expect_match err "brio.conf:7: .*invalid value: 'cb_nodes many'"
expect_match err "brio.conf:8: .*'/no/such'"
expect_no_match err 'brio.conf:9'

echo "== An open gets the same values, and survives a file that cannot be used"
"$MPICC" -o app "$sources/consumer/app.c" "$sources/consumer/probe.c"
cp plain.conf brio.conf
echo "[$scratch/link]
ind_rd_buffer_size 3M" >>brio.conf
(cd link && expect_brio_io "$brio" run "$scratch/app" ind_rd_buffer_size cb_buffer_size)
expect_match link/out '^ind_rd_buffer_size=3145728$'
expect_match link/out '^cb_buffer_size=65536$' # the application's
truncate -s 2M brio.conf
expect_brio_io env BRIO_CONFIG=brio.conf "$brio" run ./app brio_ignored_hints
expect_match out '^brio_ignored_hints=brio.conf$'
