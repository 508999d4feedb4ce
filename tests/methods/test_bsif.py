from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import io, ndimage

import knuckleprint as kp
from knuckleprint import methods
from knuckleprint.methods import storage
from knuckleprint.methods.attia import filters, texture

CROPS = np.random.default_rng(0).integers(0, 256, (12, 40, 50), np.uint8)
LABELS = np.arange(12) // 3


@given(
    size=st.sampled_from(filters.SIZES),
    bits=st.sampled_from(filters.BITS),
    rows=st.integers(17, 40),
    columns=st.integers(17, 50),
)
def test_codes_are_the_signs_of_a_circular_correlation(size, bits, rows, columns):
    crop, bank = CROPS[0, :rows, :columns], filters.shipped(size, bits)
    responses = np.array([ndimage.correlate(crop.astype(float), each, mode="wrap") for each in bank])
    codes = texture.Coder(bank, rows).codes(crop)
    signs = codes >> np.arange(bits)[::-1, None, None] & 1
    assert (signs == (responses > 0))[np.abs(responses) > 0.01].all()
    expected = np.bincount(codes.ravel(), minlength=2**bits) / crop.size
    assert np.allclose(texture.Coder(bank, rows).histogram(crop, wrap=True), expected)


def test_flat_regions_get_code_zero_under_every_shipped_set():
    crop = np.array([1, 77, 255], np.uint8).repeat(20) * np.ones((21, 1), np.uint8)
    for size, bits in product(filters.SIZES, filters.BITS):
        bank = filters.shipped(size, bits)
        assert np.linalg.matrix_rank(bank.reshape(bits, size * size)) == bits
        assert not texture.Coder(bank, 21).codes(crop)[:, 10::20].any()


def test_learnt_filters_give_white_responses():
    photograph = ndimage.gaussian_filter(np.random.default_rng(0).laplace(size=(200, 200)) ** 3, 0.7)
    bank = filters.learn([photograph], 3, 3)
    responses = [ndimage.correlate(photograph / photograph.std(), each).ravel() for each in bank]
    assert np.corrcoef(responses) == pytest.approx(np.eye(3), abs=0.15)
    assert bank.sum(axis=(1, 2)) == pytest.approx(np.zeros(3), abs=1e-6)


def test_scores_are_cosines_after_whitening():
    method = methods.create("b-bsif", sizes="5,7", bits=8, wrap=True).fit(CROPS, LABELS)
    coders = [texture.Coder(filters.shipped(size, 8), 40) for size in (5, 7)]
    roots = np.sqrt([np.hstack([coder.histogram(crop, wrap=True) for coder in coders]) for crop in CROPS])
    projected = (roots - roots.mean(axis=0)) @ method.model("axes")
    assert np.cov(projected.T, bias=True) == pytest.approx(np.eye(3), abs=1e-3)
    projected /= np.linalg.norm(projected, axis=1, keepdims=True)
    codes = method.encode(CROPS)
    assert method.score(codes, codes) == pytest.approx(projected @ projected.T, abs=1e-4)


def test_the_outermost_pixels_do_not_count():
    framed = np.pad(CROPS[:, 1:-1, 1:-1], ((0, 0), (1, 1), (1, 1)))
    method = methods.create("b-bsif").fit(CROPS, LABELS)
    assert method.encode(framed) == pytest.approx(method.encode(CROPS), abs=0.01)


def test_a_users_filters_are_used_and_stay_in_the_model(tmp_path):
    theirs = np.random.default_rng(0).normal(size=(3, 3, 5))
    theirs -= theirs.mean(axis=(0, 1))
    file = tmp_path / "ICAtextureFilters_3x3_5bit.mat"
    io.savemat(file, {"ICAtextureFilters": theirs})
    method = methods.create("bsif", size=3, bits=5, filters=str(tmp_path)).fit(CROPS, LABELS)
    assert method.model("filters3")[4] == pytest.approx(theirs[:, :, 4])
    storage.save(method, tmp_path / "model")
    file.unlink()
    assert np.array_equal(storage.load(tmp_path / "model").encode(CROPS), method.encode(CROPS))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda file: None, "no such file"),
        (lambda file: file.write_bytes(b""), "not a MATLAB file"),
        (lambda file: file.write_text("filters" * 100), "not a MATLAB file"),
        (lambda file: io.savemat(file, {"other": 1}), "with an array ICAtextureFilters"),
        (
            lambda file: io.savemat(file, {"ICAtextureFilters": np.ones((12, 11, 11))}),
            "expected 11 x 11 x 12",
        ),
    ],
    ids=["missing", "empty", "text", "other variable", "other shape"],
)
def test_a_bad_filter_file_is_named(tmp_path, write, message):
    write(tmp_path / "ICAtextureFilters_11x11_12bit.mat")
    with pytest.raises(kp.Error, match=rf"11x11_12bit\.mat: .*{message}"):
        methods.create("bsif", filters=str(tmp_path)).fit(CROPS, LABELS)


@pytest.mark.parametrize(
    ("settings", "message"), [({"size": 8}, "must be odd"), ({"bits": 4}, "no built-in")]
)
def test_filters_that_do_not_exist_are_refused(settings, message):
    with pytest.raises(kp.Error, match=message):
        methods.create("bsif", **settings).fit(CROPS, LABELS)
