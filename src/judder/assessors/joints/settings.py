"""The numbers by which a robot's joints are judged."""

from dataclasses import dataclass, field

from judder.assessors.defaults import BAD_SHARE
from judder.verdicts.status import DANGER_FRICTION


@dataclass(frozen=True)
class WearSettings:
    """How the signs of wear and their standard errors are measured, in shares of a joint's healthy friction."""

    fewest_blocks: int = 10
    """A joint is measured only if it slides for this many blocks of a log."""
    correlation_s: float = 0.5
    """The model's errors last about this long, so the blocks within this time count as one."""
    friction_priors: tuple[float, float] = (10.0, 0.1)
    """The prior standard deviations of a change of friction, which is all but free, and of its slope in speed."""
    payload_priors: tuple[float, ...] = (0.03, 0.12, 0.5)
    """Those of a change of the rigid terms: on another program, with a light payload, and with a heavy one."""
    load_error: float = 0.04
    largest_load_change: float = 1.5
    """Each unit by which the load changed adds ``load_error``, up to this many units."""
    error_per_degree: float = 0.005
    """For each degree beyond the temperatures of training."""
    noise_allowance: float = 1.5
    """A residual above this many times that of training is misfit: the model extrapolates."""
    misfit_errors: tuple[float, ...] = (0.7, 0.7, 0.15)
    """The share of the misfit that may pass for each sign."""
    jolt_error: float = 0.15
    """The share of the effort to accelerate that is in doubt at a start, where the acceleration jumps."""
    backlash_travel_s: float = 0.01
    """Backlash is looked for in the travel after a reversal that takes this long at the usual speed."""
    fewest_reversals: int = 3
    ripple_bin_s: float = 0.0025
    """The angle is binned by the travel that takes this long at the usual speed."""
    ripple_bins: tuple[int, int] = (64, 1 << 16)
    """Ripple is measured only if the whole travel has a number of bins between these."""
    ripple_trend_s: float = 0.5
    """What changes more slowly than this is no ripple."""
    ripple_oversample: int = 4
    fewest_ripple_cycles: int = 8
    fewest_bins_per_cycle: int = 4
    """Ripple is sought from so many cycles over the travel, up to a cycle of so many bins."""
    crawl: float = 0.01
    """A joint that never reaches the speeds of training is still measured, down to this share of its usual one."""
    slow_share: float = 0.75
    lone_slowness: float = 0.5
    """Unless over ``slow_share`` of the joints are slow, one is so only below this share of its known speeds."""


@dataclass(frozen=True)
class SignalSettings:
    """When a joint's signals make no sense. Speeds are shares of its usual one."""

    frozen_s: float = 0.5
    frozen_speed_change: float = 0.5
    """An effort is frozen if it holds one value while the joint moves this long, and its speed changes this much."""
    compared_speed: float = 0.2
    compared_s: float = 0.5
    """The logged speed is compared with the position's, given this much time above ``compared_speed``."""
    speed_mismatch: float = 0.6
    mismatch_share: float = 0.75
    """They disagree if they differ by ``speed_mismatch`` of the higher one in this share of that time."""


@dataclass(frozen=True)
class MixupSettings:
    """When a log differs from training by a convention. An RMS is a share of the joint's friction."""

    sliding: float = 0.15
    fewest_each_way: int = 5
    """A joint is compared if it has so many blocks in each direction above that share of its usual speed."""
    least_friction: float = 0.5
    """No warming or running in takes the friction below this share."""
    better: float = 0.5
    """A mix-up must leave at most this share of the RMS that wear would leave."""
    least_factor: float = 1.5
    lone_factor: float = 4.0
    """The effort must be scaled by ``least_factor`` in most joints, or by ``lone_factor`` in one."""
    same_factor: float = 1.3
    """Load and friction are scaled alike if their gains lie within this factor."""
    unrelated_friction: float = 0.4
    """An effort with less than this share of the friction, and no more than ``same_factor`` of its size, is foreign."""
    suspect_rms: float = 0.2
    fitting_rms: float = 0.3
    """Two joints are swapped if one is above ``suspect_rms``, and both are below ``fitting_rms`` once exchanged."""


@dataclass(frozen=True)
class Settings:
    rate_shares: tuple[float, ...] = (0.8, 0.1, 0.1)
    """Each sign's share of the false alarms."""
    danger: float = DANGER_FRICTION
    """The rise of any sign over the reference that is a danger: for friction, twice what it was."""
    speed_error: float = 0.2
    """The standard error of friction at speeds that were not learned."""
    widest_limit: float = 0.5
    limit_widening: float = 1.5
    """A joint is not judged if its limit on friction is above ``widest_limit``, and this many times its usual one."""
    most_misfit: float = 0.25
    most_shared: float = 0.3
    """A rise of friction that most joints share is put down to temperature, up to this much."""
    shared_quantile: float = 0.5
    fewest_sharing: int = 3
    """The shared rise is that quantile of the joints' rises, if this many joints are judged."""
    unexplained_shared: float = 0.1
    shared_over_least: float = 2.0
    """It is at most ``unexplained_shared`` more than this many times the rise of the joint that rose least."""
    warm_shared: float = 0.1
    shared_per_degree: float = 0.03
    """If each joint logs its temperature, it is at most ``warm_shared``, and this for each degree below training's."""
    unevenness: float = 0.25
    """The share of that rise by which one joint may differ from the others."""
    bad_share: float = BAD_SHARE
    fewest_samples: int = 8
    """A shorter log is not judged."""
    moving_share: float = 0.05
    """The robot is at rest if some joint moves for less than this share of the time."""
    pooled_logs: int = 2
    """A recording is judged in parts, each of which pools at least this many logs."""
    lowest_score: float = 0.01
    wear: WearSettings = field(default_factory=WearSettings)
    signals: SignalSettings = field(default_factory=SignalSettings)
    mixups: MixupSettings | None = field(default_factory=MixupSettings)
