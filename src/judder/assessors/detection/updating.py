"""Teaching the default detector more healthy running, from the new windows alone."""

from dataclasses import replace

import numpy as np

from judder.assessors.cross_fitting import high
from judder.assessors.extending import features_of, held_out_output
from judder.assessors.limits import HeldOut
from judder.methods.extending import with_points
from judder.scorers import Scorer
from judder.windows.windows import Windows


def with_health(scorer: Scorer, old: HeldOut, healthy: Windows) -> tuple[Scorer, HeldOut]:
    """If the new windows vary more than the old, only the scores near them are scaled down."""
    features = features_of(scorer, healthy)
    output, whole = held_out_output(
        healthy, features, lambda rows: with_points(scorer, features[rows], healthy.conditions.take(rows))
    )
    score = output.sum(axis=1)
    spread = max(high(score) / high(old.score), 1.0)
    first = int(max(old.spans.source.max(), old.spans.recording.max())) + 1
    spans = replace(healthy.spans, source=healthy.spans.source + first, recording=healthy.spans.recording + first)
    new = HeldOut.of(score / spread, whole, spans, healthy.conditions).take(np.isfinite(score))
    return with_points(scorer, features, healthy.conditions, spread), HeldOut.concatenate([old, new])
