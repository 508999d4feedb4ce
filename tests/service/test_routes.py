import struct
import unicodedata
import zlib
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import knuckleprint as kp
from knuckleprint import synthetic


def refusal(response, status):
    assert response.status_code == status, response.text
    assert list(response.json()) == ["error"]
    return response.json()["error"]


def test_replies_are_the_librarys_results(admin, tmp_path):
    with kp.Gallery(tmp_path / "same.db") as gallery:
        gallery.enroll("ana", [synthetic.crop(1, 0), synthetic.crop(1, 1)])
        gallery.enroll("ben", synthetic.crop(2, 0))
        for identity, subject in ((1, "ana"), (3, None)):
            probe = synthetic.crop(identity, 2)
            assert admin.verify("ana", (identity, 2)).json() == asdict(gallery.verify("ana", probe))
            assert admin.identify((identity, 2)).json() == asdict(gallery.identify(probe))
            assert admin.identify((identity, 2)).json()["subject"] == subject
            assert admin.compare((identity, 2), (1, 0)).json() == asdict(kp.compare(probe, synthetic.crop(1)))


def test_enrol_list_and_delete(admin):
    assert admin.enroll("ben", (2, 0), (2, 1)).json() == {"subject": "ben", "added": 1, "images": 2}
    assert admin.get("/v1/subjects").json() == ["ana", "ben"]
    assert admin.remove("ana").json() == {"subject": "ana", "images": 2}
    assert admin.get("/v1/subjects").json() == ["ben"]
    assert "'ana'" in refusal(admin.remove("ana"), 404)
    assert "'ana'" in refusal(admin.verify("ana", (1, 2)), 404)


def test_conflicts_need_their_flag(admin):
    stranger, duplicate = admin.enroll("ana", (3, 0)), admin.enroll("cy", (2, 1))
    assert (stranger.status_code, stranger.json()["override"]) == (409, "new_finger")
    assert (duplicate.status_code, duplicate.json()["override"]) == (409, "allow_duplicate")
    assert "'ben'" in duplicate.json()["error"]
    assert admin.enroll("ana", (3, 0), new_finger=True).json()["added"] == 1
    assert admin.enroll("cy", (2, 1), allow_duplicate=True).json()["added"] == 1


def test_a_misspelt_error_rate_is_not_ignored(admin):
    assert "takes fmr" in refusal(admin.verify("ben", (2, 1), fpir=1e-9), 422)
    assert "takes fpir" in refusal(admin.identify((2, 1), FPIR=1e-9), 422)
    as_a_field = admin.upload("/v1/subjects/ben/verify", (2, 1), b"1e-9", fields=["image", "fmr"])
    assert "settings go in the query" in refusal(as_a_field, 422)


def test_an_error_rate_sets_the_threshold(admin):
    assert admin.verify("ben", (2, 1), fmr=1e-6).json()["threshold"] == pytest.approx(60)
    assert admin.compare((2, 0), (2, 1), fmr=0.01).json()["threshold"] == pytest.approx(20)
    for rate in (0, 1, "nan", "often"):
        assert "fpir" in refusal(admin.identify((2, 1), fpir=rate), 422)


def test_locate_finds_the_knuckles(service, encoded):
    found = service.kiosk.upload("/v1/locate", encoded(synthetic.hand(1), "JPEG")).json()["knuckles"]
    truth = synthetic.hand_centers(1)
    assert [each["finger"] for each in found] == list(truth)
    assert np.allclose([each["center"] for each in found], list(truth.values()), atol=40)


def test_one_unusable_photo_is_named_and_nothing_is_enrolled(service):
    assert refusal(service.admin.enroll("cy", (3, 0), b"text"), 422).startswith("image 2: not an image")
    assert refusal(service.admin.compare((3, 0), b""), 422) == "reference: the file is empty"
    assert service.admin.get("/v1/subjects").json() == []


def test_a_template_is_not_a_photo(admin):
    assert "not an image" in refusal(admin.verify("ana", bytes(kp.extract(synthetic.crop(1)))), 422)


@pytest.mark.parametrize(
    ("kind", "body", "cause"),
    [
        ("image/png", b"pixels", "must be multipart"),
        ("multipart/form-data", b"", "must be multipart"),
        ("multipart/form-data; boundary=b", b"--b\r\nno header\r\n\r\n", "malformed"),
        ("multipart/form-data; boundary=" + "b" * 999, b"", "malformed"),
        (
            "multipart/form-data; boundary=b",
            b"--b\r\nContent-Disposition: form-data; name=image\r\n\r\nx",
            "cut off",
        ),
        (
            "multipart/form-data; boundary=b",
            b"--b\r\nContent-Disposition: form-data\r\n\r\nx\r\n--b--",
            "holds 0",
        ),
    ],
    ids=["raw", "no boundary", "bad header", "long boundary", "cut off", "no field"],
)
def test_a_wrong_body_is_explained(service, kind, body, cause):
    response = service.admin.post("/v1/identify", content=body, headers={"Content-Type": kind})
    assert cause in refusal(response, 422)


def test_one_check_takes_one_photo(admin):
    assert "holds 2" in refusal(admin.upload("/v1/subjects/ana/verify", (3, 0), (1, 2)), 422)


def test_what_is_too_large_is_refused(admin, encoded):
    assert "5 MB" in refusal(admin.identify(bytes(5_000_001)), 413)
    assert "20 files" in refusal(admin.enroll("cy", *[b"x"] * 21), 413)
    small = encoded(synthetic.crop(1))
    header = b"IHDR" + struct.pack(">II", 17_000, 17_000) + small[24:29]
    huge = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    assert "megapixels" in refusal(admin.identify(huge), 413)


def test_unknown_addresses_get_json_too(service):
    refusal(service.admin.get("/v1/nothing"), 404)
    refusal(service.admin.get("/v1/identify"), 405)
    refusal(service.admin.get("/page/%2E%2E/app.py"), 404)


@settings(max_examples=15)
@given(name=st.text(min_size=1, max_size=40))
@example(name="a/verify")
@example(name="/a//b/images/")
@example(name="..")
@example(name="line\nbreak\n")
@example(name="50%2F50 ?#+&\0")
@example(name="🖐" * 256)
def test_a_name_is_any_text(shared_service, name):
    admin = shared_service.admin
    stored = admin.enroll(name, (9, 0)).json()["subject"]
    assert stored == unicodedata.normalize("NFC", name)
    assert stored in admin.get("/v1/subjects").json()
    assert admin.verify(name, (9, 1)).json()["match"]
    assert admin.remove(name).json()["subject"] == stored


def test_names_that_are_not_text_or_too_long_are_refused(service):
    assert "UTF-8" in refusal(service.admin.upload("/v1/subjects/Jos%E9/images", (1, 0)), 422)
    assert "256" in refusal(service.admin.enroll("n" * 257, (1, 0)), 422)


def test_the_audit_trail_forgets_a_deleted_name(admin):
    admin.verify("ana", (3, 0))
    admin.identify((2, 1))
    admin.remove("ana")
    events = admin.get("/v1/audit").json()[-5:]
    assert [(each["action"], each["subject"], each["match"]) for each in events] == [
        ("enroll", None, None),
        ("enroll", "ben", None),
        ("verify", None, False),
        ("identify", "ben", True),
        ("delete", None, None),
    ]
    assert events[0]["alias"] == events[2]["alias"] == events[4]["alias"] != events[1]["alias"]
