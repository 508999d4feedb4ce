import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from knuckleprint import synthetic
from knuckleprint.cli.app import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in this process, in a folder of images, with ana and ben enrolled."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KNUCKLEPRINT_GALLERY", "people.db")
    monkeypatch.setattr("logging.Logger.addHandler", lambda *_: None)  # it would outlive the captured stream
    for file, identity, sample in [
        ("photos/ana/1", 0, 0),
        ("photos/ben/1", 1, 0),
        ("ana", 0, 1),
        ("cy", 2, 0),
    ]:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(synthetic.crop(identity, sample)).save(f"{file}.png")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["knuckleprint", *line.split(" ")])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    status, _, notes = run("import photos")
    assert (status, "left out" in notes) == (0, True)
    return run


@pytest.mark.parametrize(
    ("line", "status", "says"),
    [
        ("verify ana ana.png", 0, "match (score"),
        ("verify ben ana.png", 1, "no match"),
        ("verify cy ana.png", 2, "nobody is enrolled as 'cy'"),
        ("verify ana ana.png --fmr 5", 2, "between 0 and 1"),
        ("verify ana missing.png", 2, "missing.png: no such file"),
        ("identify ana.png", 0, "match, ana"),
        ("identify cy.png ana.png", 1, "cy.png: no match"),
        ("enroll ana ana.png", 0, "ana: added 1 image, has 2"),
        ("enroll ana cy.png", 2, "--new-finger"),
        ("enroll ana cy.png --new-finger", 0, "added 1"),
        ("enroll cy ana.png", 2, "already enrolled as 'ana'"),
        ("enroll cy ana.png --allow-duplicate", 0, "added 1"),
        ("enroll cy.png ana.png --allow-duplicate", 2, "name before the images"),
        ("enroll cy cy.png --gallery galleries/", 2, "not a folder"),
        ("import photos", 0, "Added 0 images to 0 subjects; 2 already enrolled"),
        ("calibrate photos", 0, "too few pairs to test the promise from the threshold 10"),
        ("list", 0, "ana\nben\n"),
        ("list --gallery poeple.db", 2, "poeple.db: no gallery exists"),
        ("delete ben", 0, "Deleted ben and 1 image"),
        ("delete cy", 2, "nobody"),
        ("check", 0, "Intact: 2 subjects with 2 images"),
        ("rotate-key", 0, "people.db.key again"),
        ("audit", 0, "enroll"),
    ],
)
def test_each_command_says_what_happened(run, line, status, says):
    got, results, notes = run(line)
    assert got == status
    assert says in (notes if status == 2 else results)


def test_json_has_the_librarys_fields(run):
    assert json.loads(run("list --json")[1]) == ["ana", "ben"]
    assert list(json.loads(run("verify ana ana.png --json")[1])) == ["subject", "score", "match", "threshold"]
    assert json.loads(run("enroll cy cy.png --json")[1]) == {"subject": "cy", "added": 1, "images": 1}
    assert json.loads(run("delete cy --json")[1]) == {"subject": "cy", "images": 1}
    assert json.loads(run("import photos --json")[1])["known"] == 2
    assert json.loads(run("audit --json")[1].splitlines()[-1])["action"] == "delete"


def test_identify_goes_on_past_an_unusable_image(run):
    status, results, notes = run("identify missing.png ana.png cy.png --json")
    missing, known, stranger = map(json.loads, results.splitlines())
    assert (status, "missing.png" in notes, list(missing)) == (2, True, ["image", "error"])
    assert (known["subject"], known["candidates"][0]["subject"], stranger["subject"]) == ("ana", "ana", None)


def test_a_gallery_is_exported_and_restored_and_damage_is_an_error(run, on_disk):
    assert run("export backup")[0] == 0
    on_disk.flip("crops")
    status, results, _ = run("check")
    assert (status, "Damaged: ana" in results) == (2, True)
    assert run("restore backup --gallery new.db --key-file people.db.key")[0] == 0
    assert run("verify ana ana.png --gallery new.db")[0] == 0


def test_a_name_cannot_drive_the_terminal(run):
    lines = (
        "enroll \x1b[2J\n cy.png",
        "list",
        "identify cy.png",
        "audit",
        "enroll di cy.png",
        "delete \x1b[2J\n",
    )
    for line in lines:
        printed = "".join(run(line)[1:])
        assert ("\x1b" in printed, r"\x1b[2J\n" in printed) == (False, True)


def test_the_first_enrolment_tells_of_the_key(run, command):
    done = command("enroll", "cy", "cy.png", "--gallery", "new.db", "--json")
    assert (done.returncode, json.loads(done.stdout)["added"]) == (0, 1)
    assert "new.db.key. Back it up" in done.stderr


def test_import_points_out_a_new_subject_whose_folder_may_hold_a_stranger(run):
    for name, identities in (("cy", (2, 2, 2)), ("di", (3, 4, 3, 4))):
        Path("photos", name).mkdir()
        for sample, identity in enumerate(identities):
            Image.fromarray(synthetic.crop(identity, sample)).save(f"photos/{name}/{sample}.png")
    status, results, notes = run("import photos --json")
    assert (status, json.loads(results)["mixed"], "'di' show more than one" in notes) == (0, ["di"], True)


@pytest.mark.parametrize("line", ["methods compcode", "list --gallery missing.db"], ids=["result", "error"])
def test_a_closed_pipe_is_not_taken_for_no_match(line, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "knuckleprint", *line.split()]
    with os.fdopen(writer, "w") as closed:
        assert subprocess.call(command, stdout=closed, stderr=closed, cwd=tmp_path) == 2
