"""report_keys.py OLD NEW: the report in NEW has each key of the one in OLD, with the same type."""
import json
import sys


def find_missing_keys(old, new, path):
    if type(old) is not type(new):
        yield path
    elif isinstance(old, dict):
        for key, value in old.items():
            yield from find_missing_keys(value, new.get(key), f"{path}.{key}")
    elif isinstance(old, list) and path.endswith(".sizes") and len(old) != len(new):
        yield path


def load_records(name):
    with open(name, encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


(old_record,) = load_records(sys.argv[1])
new_records = [
    report for report in load_records(sys.argv[2]) if report.get("file") == old_record["file"]
]
missing = (
    list(find_missing_keys(old_record, new_records[0], "")) if new_records else ["the whole report"]
)
if missing:
    sys.exit(f"FAIL: missing from the report, or of another type: {' '.join(missing)}")
