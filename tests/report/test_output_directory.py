"""No command overwrites a file in its output directory."""

from prlib.report.output_directory import write_files


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def test_replaced_experiment_file_is_moved_with_its_report(tmp_path):
    report_files = {"experiment.json": b"1", "report.docx": b"2", "tables/01-a.csv": b"3"}
    write_files(report_files | {"notes.txt": b"4"}, tmp_path)
    new_files = {"experiment.json": b"5", "cascade.xml": b"6"}

    write_files(new_files, tmp_path)

    moved_files = {f"earlier-1/{path}": content for path, content in report_files.items()}
    assert read_files(tmp_path) == moved_files | new_files | {"notes.txt": b"4"}


def test_outdated_file_is_moved_and_each_run_has_its_own_backup(tmp_path):
    write_files({"a.csv": b"1", "misses.png": b"2"}, tmp_path)
    for content in (b"3", b"4"):
        write_files({"a.csv": content}, tmp_path, outdated_paths=["misses.png"])
    assert read_files(tmp_path) == {
        "a.csv": b"4",
        "earlier-1/a.csv": b"1",
        "earlier-1/misses.png": b"2",
        "earlier-2/a.csv": b"3",
    }
