import numpy as np
import pytest
from scipy import signal

from judder.physics.harmonics import find_families, find_sidebands, noise_floor, subtract_family
from judder.signal.envelope import edge_tapered_spectrum, envelope_spectra, taper, whitened_spectrum

RATE = 8000
TIME = np.arange(4 * RATE) / RATE


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def test_taper_is_tukeys():
    assert taper(1000) == pytest.approx(signal.windows.tukey(2001, 0.5)[1::2], abs=1e-5)


def test_depth_of_a_modulated_tone():
    # (1 + m cos)^2 = 1 + m^2/2 + 2 m cos + (m^2/2) cos 2
    samples = 7 * (1 + 0.4 * np.cos(2 * np.pi * 25 * TIME)) * np.sin(2 * np.pi * 2000 * TIME)
    hz, (depth,) = envelope_spectra(samples, sample_rate=RATE, max_hz=100, bands=[(0.2, 0.3)], whiten=False)
    assert depth[np.isin(hz, (25, 50, 75))] == pytest.approx([0.8 / 1.08, 0.08 / 1.08, 0], abs=1e-3)


def test_whitening_flattens_a_resonance():
    coloured = signal.lfilter(*signal.iirpeak(1500, 10, fs=RATE), noise(len(TIME))) + 0.01 * noise(len(TIME), seed=1)
    power = np.abs(whitened_spectrum(edge_tapered_spectrum(coloured))[:16000]) ** 2
    assert power.reshape(16, -1).mean(axis=1) == pytest.approx(1, abs=0.1)


def test_whitening_uncovers_impacts_under_a_loud_tone():
    samples = noise(len(TIME)) + 300 * np.sin(2 * np.pi * 1234.5 * TIME)
    samples[::400] += 12
    for whiten, least, most in [(False, 0, 0.001), (True, 0.4, 0.6)]:
        hz, (depth,) = envelope_spectra(samples, sample_rate=RATE, max_hz=50, bands=[(0, 0.4)], whiten=whiten)
        # The impacts hold 0.36/1.36 of the power beside the tone, and the depth is twice their share.
        assert least < depth[hz == 20].item() < most


def test_a_batch_equals_one_at_a_time_and_silence_is_zero():
    windows = noise(3, 2, 1001).astype(np.float32)
    windows[0, 0] = 5
    _, together = envelope_spectra(windows, sample_rate=RATE, max_hz=500)
    assert together[2, 1] == pytest.approx(envelope_spectra(windows[2, 1], sample_rate=RATE, max_hz=500)[1], abs=1e-4)
    assert not together[0, 0].any()


def rayleigh(bins=4000, seed=0, averages=1):
    return np.sqrt(np.random.default_rng(seed).exponential(1, (averages, bins)).mean(axis=0))


def find_family(amplitude, floor, *span, **options):
    return find_families(amplitude[None], floor[None], *span, **options)[0]


@pytest.mark.parametrize("averages", [1, 5])
def test_noise_floor_ignores_lines(averages):
    amplitude = 3 * rayleigh(averages=averages)
    amplitude[::100] = 1000
    assert np.median(noise_floor(amplitude, cell=1, averages=averages)) == pytest.approx(3, rel=0.05)


def test_noise_alone_is_significant_no_more_often_than_stated():
    spectra = np.array([rayleigh(1500, seed) for seed in range(400)])
    p_values = np.array(
        [family.p_value for family in find_families(spectra, noise_floor(spectra, cell=1), 98, 102, cell=1)]
    )
    assert (p_values < 0.05).mean() <= 0.05


def test_a_harmonic_family_is_found_and_a_lone_tone_is_not():
    amplitude, floor = rayleigh(), np.ones(4000)
    amplitude[101] = 1000
    assert find_family(amplitude, floor, 98, 103, cell=1).p_value > 0.01
    amplitude[101:500:101] = 10
    amplitude[[81, 121, 182]] = 5
    family = find_family(amplitude, floor, 98, 103, cell=1)
    assert (family.spacing, family.strength) == pytest.approx((101, 10), abs=0.15)
    assert family.p_value < 1e-50
    assert find_sidebands(amplitude, floor, family.spacing, 20, cell=1).shown == 3


def test_every_third_harmonic_of_the_shaft_is_no_family_of_its_own():
    amplitude, floor = rayleigh(), np.ones(4000)
    amplitude[33::33] = 10
    assert find_family(amplitude, floor, 97, 102, cell=1).strength > 9
    assert find_family(amplitude, floor, 97, 102, cell=1, shaft=(32, 34)).p_value > 0.01


def test_subtracting_a_family_leaves_the_harmonics_that_stand_above_it():
    amplitude = np.zeros(1000)
    amplitude[50::50], amplitude[150::150] = 2, 7
    assert subtract_family(amplitude, 50, cell=1)[50:351:50] == pytest.approx([0, 0, 5, 0, 0, 5, 0])


@pytest.mark.parametrize("oversample", [1, 4])
def test_asking_for_the_low_frequencies_alone_does_not_change_them(oversample):
    noise = np.random.default_rng(0).standard_normal((2, 30_011))
    samples = noise * (1 + 0.5 * np.sin(2 * np.pi * np.arange(30_011) * np.array([[0.004], [0.04]])))
    _, slow = envelope_spectra(samples, sample_rate=1, max_hz=0.01, oversample=oversample)
    _, whole = envelope_spectra(samples, sample_rate=1, max_hz=0.5, oversample=oversample)
    assert slow.max() > 0.5
    np.testing.assert_allclose(slow, whole[..., : slow.shape[-1]], atol=2e-3)
