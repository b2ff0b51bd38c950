"""Tests of brio report, on the records that test/report/programs left in this directory."""

import copy
import glob
import html.parser
import json
import os
import re
import subprocess
import unittest
from pathlib import Path

KEYS_OF_1_0 = """brio_version file driver ranks nodes aggregators read write copy_nanoseconds
    wait_nanoseconds filesystem_nanoseconds filesystem_calls messages message_bytes ignored_hints
    advice""".split()


def load_records(check):
    return [json.loads(line) for line in Path(f"{check}.faulty.jsonl").read_text().splitlines()]


def to_jsonl(items):
    return "".join(json.dumps(item, separators=(",", ":")) + "\n" for item in items)


def run_report(content, *options, status=0, scope=("--all",)):
    Path("input").write_bytes(content if isinstance(content, bytes) else content.encode())
    done = subprocess.run(
        [os.environ["BRIO"], "report", "input", *scope, *options],
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == status, done
    assert len((done.stdout + done.stderr).splitlines()) <= 80, done
    return done.stdout, done.stderr


def unwrap(text):
    return " ".join(text.split())


def make_large_job(count):
    """Each rank has a numbered file and one with a unique name. Rank 4321 is slow."""
    template = load_records("small-files")[0]
    for rank in range(count):
        for name in f"out/part.{rank:05}", "".join(chr(97 + int(digit)) for digit in str(rank)):
            record = copy.deepcopy(template)
            nanoseconds = 900_000_000 if rank == 4321 else 1_000_000
            totals = dict(rank=rank, nanoseconds=nanoseconds, wait_nanoseconds=0, bytes=8192)
            record["file"] = name
            record["job"].update(rank=rank, ranks=count)
            record["closed"] += 2_000_000
            record["bands"][0].update(totals, first=rank, last=rank, busiest=totals)
            record["write"]["independent"]["nanoseconds"] = nanoseconds
            record["extremes"] = dict(longest=totals, shortest=totals)
            yield record


class Page(html.parser.HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.attributes, self.text, self.open = [], set(), "", []
        self.feed(Path("page.html").read_text(encoding="utf-8"))
        assert not self.open, self.open

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)
        if tag != "meta":
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


class Summary(unittest.TestCase):
    def test_opens_of_one_file_are_one_row(self):
        out, _ = run_report(to_jsonl(load_records("reopening")))
        self.assertIn("It wrote 400.0 KiB in 50 calls and read 0 B in 0 calls, with 25 opens", out)
        self.assertRegex(out, r"400.0 KiB +0 B +50 +25  data\n")

    def test_only_the_numbers_that_differ_are_starred(self):
        out, err = run_report(to_jsonl(load_records("small-files")))
        self.assertRegex(out, r" 120 +120  v2-step\*\.rank\* \(120 files\)\n")
        self.assertEqual(err, "")

    def test_late_and_slow_ranks_are_named(self):
        self.assertIn(
            "Rank 1 arrived last", unwrap(run_report(to_jsonl(load_records("late-rank")))[0])
        )
        self.assertRegex(run_report(to_jsonl(load_records("slow-rank")))[0], r"bytes\n +1 ")

    def test_waiting_is_reported_if_no_rank_is_always_last(self):
        (record,) = load_records("late-rank")
        record["extremes"]["shortest"] = record["extremes"]["longest"]
        record["sums"]["metadata_nanoseconds"] = 0
        record.update(
            wait_nanoseconds=9 * 10**8, copy_nanoseconds=0, filesystem_nanoseconds=10**8
        )
        self.assertIn(
            "900 ms for each other, 90% of the time", unwrap(run_report(to_jsonl([record]))[0])
        )
        record["filesystem_nanoseconds"] = 9 * 10**8
        self.assertNotIn("[late-rank]", run_report(to_jsonl([record]))[0])

    def test_collective_calls_that_are_small_on_each_of_many_ranks(self):
        (record,) = load_records("small-collectives")
        record["ranks"] = 64
        for call_bytes, is_expected in (2048, True), (1 << 20, False):  # few ranks have the 1 MiB
            record["write"]["collective"].update(calls=6400, bytes=6400 * call_bytes, sizes=[6300])
            self.assertEqual(
                "[small-collectives]" in run_report(to_jsonl([record]))[0], is_expected
            )

    def test_advice_as_json(self):
        text = to_jsonl(dict(r, file='é"\n') for r in load_records("interleaved-writes"))
        findings = [json.loads(line) for line in run_report(text, "--json")[0].splitlines()]
        self.assertEqual(
            [f["check"] for f in findings], re.findall(r"\[(.*)\]", run_report(text)[0])
        )
        (finding,) = (f for f in findings if f["check"] == "interleaved-writes")
        self.assertEqual(finding["file"], 'é"\n')
        self.assertGreater(finding["nanoseconds"], 0)
        self.assertIn("MPI_File_write_all", finding["recommendation"])

    def test_released_records_are_read(self):
        for version in "1.0", "1.1":
            path = Path(__file__).parents[1] / "release" / version / "report.json"
            out, err = run_report(path.read_text(), "--html", "page.html")
            self.assertIn("native.dat", out)
            self.assertEqual(err, "")

    def test_waiting_in_the_open_is_not_metadata(self):
        (record,) = load_records("late-rank")
        self.assertGreater(record["extremes"]["longest"]["wait_nanoseconds"], 400_000_000)

    def test_bytes_that_other_opens_read_again(self):
        once = json.loads(Path("rereading.fixed.jsonl").read_text())
        self.assertIn("bytes 3.0 times", unwrap(run_report(to_jsonl([once] * 3))[0]))
        self.assertNotIn(
            "rereading", run_report(to_jsonl(dict(once, file=f"f{i}") for i in range(3)))[0]
        )
        out, _ = run_report(to_jsonl(dict(once, job=dict(once["job"], rank=i)) for i in range(2)))
        self.assertEqual(re.findall(r"\[(.*)\]", out), ["same-data"])

    def test_job_time_ends_at_the_exit_if_that_is_known(self):
        (record,) = load_records("left-open")
        self.assertGreater(record["job"]["ended"], record["closed"])
        record["job"]["ended"] = record["job"]["started"] + 50_000_000
        self.assertIn("of the job's 50.0 s (", run_report(to_jsonl([record]))[0])
        record["job"]["ended"] = 0
        self.assertIn("up to its last close", run_report(to_jsonl([record]))[0])

    def test_all_advice_is_named_and_in_order(self):
        all_records = []
        for name in glob.glob("*.faulty.jsonl"):
            check = name.split(".")[0]
            all_records += [
                dict(r, file=check + "-long" * 50 + r["file"]) for r in load_records(check)
            ]
        out, _ = run_report(to_jsonl(all_records), "--html", "page.html")
        names = re.findall(r"\[([a-z-]+)\]", out)
        self.assertGreaterEqual(len(names), 25)
        self.assertEqual(names, re.findall(r"\[([a-z-]+)\] in", Page().text))
        savings = re.findall(r"up to ([\d.]+) (m?s),", Page().text)
        savings = [float(value) * (1000 if unit == "s" else 1) for value, unit in savings]
        self.assertEqual(savings, sorted(savings, reverse=True))
        self.assertLessEqual(max(map(len, out.splitlines())), 120)

    def test_fix_uses_the_api_of_the_library(self):
        (record,) = load_records("interleaved-writes")
        fixes = {
            "": "MPI_File_write_all",
            "HDF5": "H5Pset_dxpl_mpio",
            "h5py": "dset.collective",
            "netCDF": "nc_var_par_access",
            "PnetCDF": "ncmpi_put_vara_all",
        }
        for library, fix in fixes.items():
            self.assertIn(fix, run_report(to_jsonl([dict(record, library=library)]))[0])

    def test_metadata_gets_no_advice_to_use_collectives(self):
        (record,) = load_records("interleaved-writes")
        record["patterns"]["write"]["same_size"] = 200
        out = unwrap(run_report(to_jsonl([dict(record, library="HDF5")]))[0])
        self.assertIn("H5Pset_coll_metadata_write", out)
        self.assertNotIn("H5Pset_dxpl_mpio", out)

    def test_small_calls_that_the_cache_merged_are_not_reported(self):
        for check in "small-writes", "small-reads", "interleaved-writes":
            (record,) = load_records(check)
            record["hints"]["brio_write_behind"] = "true"
            self.assertIn(
                "although brio_write_behind was on", unwrap(run_report(to_jsonl([record]))[0])
            )
            self.assertNotIn(check, run_report(to_jsonl([dict(record, filesystem_calls=2)]))[0])
            record["hints"]["brio_write_behind"] = "false"
            self.assertIn(
                "--hint brio_write_behind=true", unwrap(run_report(to_jsonl([record]))[0])
            )
            other_file = dict(record, file="/other", nodes=2)
            self.assertNotIn(
                "brio_write_behind=true", unwrap(run_report(to_jsonl([record, other_file]))[0])
            )

    def test_very_many_calls_are_reported_even_if_merged(self):
        (record,) = load_records("interleaved-writes")
        record.update(hints={"brio_write_behind": "true"}, filesystem_calls=2)
        record["write"]["independent"].update(calls=400_000, sizes=[400_000])
        self.assertIn(
            "merged them into 2 filesystem calls", unwrap(run_report(to_jsonl([record]))[0])
        )

    def test_negligible_savings_are_not_offered(self):
        (record,) = load_records("small-collectives")
        record["job"]["ended"] = record["closed"] = record["job"]["started"] + 775_000
        for nanoseconds, is_expected in (300_000, False), (30_000_000, True):
            record["write"]["collective"]["nanoseconds"] = nanoseconds
            record["extremes"]["longest"]["nanoseconds"] = nanoseconds
            for band in record["bands"]:
                band["nanoseconds"] = band["busiest"]["nanoseconds"] = nanoseconds
            for options in [], ["--json"]:
                out, _ = run_report(to_jsonl([record]), *options, scope=())
                self.assertEqual("small-collectives" in out, is_expected)

    def test_fill_values_are_not_imbalance(self):
        """netCDF's rank 0 fills 40 MiB, and then 4 ranks write some of it collectively."""
        (record,) = load_records("uneven-data")
        record.update(library="netCDF", ranks=4)
        for rank_mebibytes in 10, 1:
            record["write"]["independent"].update(calls=40, bytes=40 << 20)
            record["write"]["collective"].update(calls=8, bytes=4 * rank_mebibytes << 20)
            record["patterns"]["write"].update(
                extent=40 << 20, most_bytes=40 + rank_mebibytes << 20, most_bytes_rank=0
            )
            out = unwrap(run_report(to_jsonl([record]))[0])
            self.assertNotRegex(out, "uneven-data|one-rank|collective")
            self.assertIn("NC_NOFILL", out)

    def test_collective_calls_get_no_advice_to_become_collective(self):
        (record,) = load_records("uneven-data")
        writes = record["write"]
        writes.update(independent=writes["collective"], collective=writes["independent"])
        out = unwrap(run_report(to_jsonl([record]))[0])
        self.assertIn("romio_cb_write=enable", out)
        self.assertNotIn("make the calls collective", out)

    def test_each_direction_has_its_own_filesystem_calls(self):
        (record,) = load_records("holes")
        self.assertEqual(record["filesystem_reads"], 0)
        (reads,) = load_records("small-reads")
        self.assertEqual(reads["filesystem_reads"], reads["filesystem_calls"])
        record.update(read=reads["read"], hints={"brio_write_behind": "true"})
        record["patterns"]["read"] = reads["patterns"]["read"]
        for read_calls, expected in (2, "holes"), (record["filesystem_calls"] - 2, "small-reads"):
            out, _ = run_report(to_jsonl([dict(record, filesystem_reads=read_calls)]))
            self.assertEqual(re.findall(r"\[(.*)\]", out), [expected])

    def test_fix_for_holes_works(self):
        self.assertLess(json.loads(Path("holes.fixed.jsonl").read_text())["filesystem_calls"], 10)

    def test_fix_for_holes_has_each_missing_step(self):
        steps = "MPI_MODE_UNIQUE_OPEN", "brio_unique_open=true", "romio_ds_write", "write_all"

        def find_steps(record, **changes):
            out = run_report(to_jsonl([dict(record, **changes)]))[0]
            return [step for step in steps if step in out.partition("[holes]")[2].split("[")[0]]

        (record,) = load_records("holes")
        unique_open = {"unique_open": True}
        self.assertEqual(find_steps(record), list(steps[:2]))
        self.assertEqual(find_steps(record, library="HDF5"), [steps[1]])
        self.assertEqual(find_steps(record, features=unique_open), [])
        self.assertIn(
            "open it on all of the job's ranks",
            unwrap(run_report(to_jsonl([dict(record, ranks=1)]))[0]),
        )
        self.assertEqual(
            find_steps(record, features=unique_open, hints={steps[2]: "disable"}), [steps[2]]
        )
        for kinds in record["write"], record["patterns"]["write"]["pieces"]:
            kinds.update(independent=kinds["collective"], collective=kinds["independent"])
        self.assertEqual(find_steps(record), [*steps[:2], steps[3]])
        self.assertEqual(find_steps(record, features=unique_open), [steps[3]])

    def test_work_for_the_other_ranks_is_not_slowness(self):
        (record,) = load_records("slow-rank")
        record["operations"]["open"]["nanoseconds"] = record["write"]["independent"]["nanoseconds"]
        record["write"]["independent"]["nanoseconds"] = 1000
        self.assertNotIn("[slow-rank]", run_report(to_jsonl([record]))[0])

    def test_stripes_count_only_where_there_are_some(self):
        for check in "few-stripes", "many-stripes":
            for driver in "lustre beegfs generic nfs failsafe scalable gpfs ceph".split():
                out, _ = run_report(to_jsonl(dict(r, driver=driver) for r in load_records(check)))
                self.assertEqual(f"[{check}]" in out, driver in ("lustre", "beegfs"), driver)

    def test_records_of_release_1_0(self):
        old = [
            {key: r[key] for key in KEYS_OF_1_0} for r in load_records("interleaved-writes") * 30
        ]
        out, err = run_report(to_jsonl(old), "--html", "page.html")
        for part in "in 24,000 calls", "[interleaved-writes]", "[reopening]", "Brio 1.0":
            self.assertIn(part, out)
        self.assertEqual(err, "")
        self.assertIn("Writes, by size", Page().text)


class Html(unittest.TestCase):
    def test_names_and_hints_stay_text(self):
        special_text = "</p><b onclick='x'>&amp;\"%s é"
        (record,) = load_records("interleaved-writes")
        record.update(
            file=special_text + "\x1b[2J\x9b\n",
            driver=special_text,
            library=special_text,
            ignored_hints=special_text,
        )
        record["hints"] = {special_text: special_text}
        record["job"]["program"] = special_text
        out, _ = run_report(to_jsonl([record]), "--html=page.html")
        self.assertIn(special_text + r"\x1b[2J\x9b\x0a", out)
        page = Page()
        self.assertIn(f"{special_text}={special_text}", page.text)
        self.assertFalse(page.attributes & {"onclick", "href", "src"})
        self.assertNotIn("script", page.tags)
        for title in "Writing", "Where the time went", "Writes, by size", "Written, by offset":
            self.assertIn(title, page.text)

    def test_plots_show_blocks_as_a_diagonal(self):
        run_report(to_jsonl(load_records("small-writes")), "--html", "page.html")
        plot = Path("page.html").read_text().split("Written, by offset")[-1]
        cells = {(int(x), int(y), int(n)) for x, y, n in re.findall(r"M(\d+) (\d+)h(\d+)", plot)}
        self.assertEqual(cells, {(0, 0, 12), (12, 0, 1), (12, 1, 1), (13, 1, 12)})

    def test_a_rank_that_starts_late_is_drawn_at_the_time_of_day(self):
        def timeline(delay):
            both = load_records("small-files")
            first = min(record["job"]["started"] for record in both)
            for record in both:
                record["job"]["started"] = first + delay * record["job"]["rank"]
                record["job"]["ended"] = first + 6_000_000_000
                record["opened"] += 3_000_000_000
                record["closed"] += 3_000_000_000
            run_report(to_jsonl(both), "--html", "page.html")
            return Path("page.html").read_text().split("timeline scroll")[1].split("</div>")[0]

        self.assertEqual(timeline(2_000_000_000), timeline(0))

    def test_ten_thousand_ranks_and_files(self):
        out, err = run_report(to_jsonl(make_large_job(10_000)), "--html", "page.html")
        self.assertEqual(err, "")
        self.assertIn("out/part.* (10,000 files)", out)
        self.assertIn("9,993 other files took 1.00 ms", out)  # concurrent
        self.assertIn("in each of 20,000 files", unwrap(out))
        self.assertRegex(out, r"bytes\n +4321 +1.80 s")
        self.assertLess(os.path.getsize("page.html"), 200_000)
        self.assertIn("Rank 4321 needed", Page().text)

    def test_page_that_cannot_be_written(self):
        text = to_jsonl(load_records("reopening"))
        self.assertIn(
            "cannot write /dev/full", run_report(text, "--html", "/dev/full", status=1)[1]
        )
        self.assertIn("would overwrite", run_report(text, "--html", "./input", status=2)[1])

    def test_another_report_is_not_overwritten(self):
        text = to_jsonl(load_records("reopening"))
        for first in text, "srun: queued\n" + text, json.dumps(load_records("reopening"), indent=2):
            Path("first").write_text(first)
            self.assertIn("would overwrite", run_report(text, "--html", "first", status=2)[1])
            self.assertEqual(Path("first").read_text(), first)


class Damage(unittest.TestCase):
    text = Path("reopening.faulty.jsonl").read_text()
    rows = text.splitlines(keepends=True)

    def test_reformatting_changes_nothing(self):
        items = load_records("reopening")
        forms = [
            self.text.replace("\n", "\r\n"),
            self.text.replace("\n", "\r"),
            self.text.replace("\n", " \t\n\n"),
            self.text.rstrip(),
            "\ufeff" + self.rows[0] + "\ufeff" + "".join(self.rows[1:]),
            json.dumps(items, indent=2),
            "\n".join(json.dumps(item, indent=4, sort_keys=True) for item in items),
        ]
        for form in forms:
            self.assertEqual(run_report(form), run_report(self.text))

    def test_another_encoding_is_named_as_the_cause(self):
        for encoding in "utf-16", "utf-16-le", "utf-16-be":
            _, err = run_report(self.text.encode(encoding), status=1)
            self.assertRegex(err, "^brio: input: line 1 .*JSON in UTF-8")

    def test_only_the_truncated_record_is_skipped(self):
        first, second, third = self.rows[:3]
        for length in [1, 5, second.index('"read":') + 7, *range(16, len(second) - 1, 149)]:
            for rest, opens in ("", "1 open"), (third, "2 opens"), ("\n" + third, "2 opens"):
                out, err = run_report(first + second[:length] + rest)
                self.assertIn(f"with {opens} of", out)
                self.assertEqual(err, "brio: input: line 2 is truncated; it is skipped\n")

    def test_other_lines_are_named(self):
        first, second = self.rows[:2]
        invalid_lines = {
            "srun: job 17 queued\n": "is not JSON",
            '{"a": 1}\n': '"file"',
            "\0\0\0\n": "is not JSON",
            second.replace('"ranks":2', '"ranks":"2"'): '"ranks"',
            second.replace('"ranks":2', '"ranks":1e12'): '"ranks"',
            second.replace('"calls":2', '"calls":-2'): '"calls"',
            second.replace('"last":1', '"last":99'): '"bands"',
            second.replace("}}\n", "},}\n"): "is not valid JSON",
            second.replace('"driver":', "driver:"): "is not valid JSON",
        }
        for line, message in invalid_lines.items():
            out, err = run_report(first + "\n" + line + second)
            self.assertIn("with 2 opens", out)
            self.assertRegex(err, f"^brio: input: line 3 .*{message}.*\n$")

    def test_nothing_to_read(self):
        for empty in "", "\n\n", "\ufeff":
            self.assertIn("line 1: the report is empty", run_report(empty, status=1)[1])
        self.assertIn("95 more lines", run_report("{x\n" * 100, status=1)[1])

    def test_several_jobs(self):
        later = load_records("small-files")
        for record in later:
            record["job"]["started"] += 3_600_000_000
            record["closed"] += 3_600_000_000
        other = [
            dict(r, job=dict(r["job"], id="other")) for r in load_records("interleaved-writes")
        ]
        text = to_jsonl(load_records("reopening") + later[:60] + other + later[60:])
        out, err = run_report(text)
        self.assertRegex(err, r"(?s)has 3 jobs.*job 2, from line 26 .*job 3, from line 86 ")
        self.assertIn("[interleaved-writes]", out)
        self.assertEqual(run_report(text, "--job", "1"), run_report(self.text))
        self.assertIn("120 files", run_report(text, "--job=2")[0])
        again = [dict(r, job=dict(r["job"], started=1)) for r in load_records("reopening")]
        self.assertIn("has 2 jobs", run_report(self.text + to_jsonl(again))[1])
        self.assertIn("no job 4", run_report(text, "--job", "4", status=1)[1])


if __name__ == "__main__":
    unittest.main()
