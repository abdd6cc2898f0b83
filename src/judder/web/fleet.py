"""The list of assets: searched, filtered, ranked and cut into pages."""

import math
import time
from collections import Counter
from typing import Any

import numpy as np

from judder.live.store import Store, history
from judder.prognosis.state import State
from judder.web.condition import Condition
from judder.web.events import losses, monitor_status
from judder.web.outlook import Outlooks
from judder.web.wording import badge, when

PAGE_ROWS = 100
_SPARK_POINTS = 60


def fleet(store: Store, outlooks: Outlooks, search: str, state: str, page: int) -> dict[str, Any]:
    """The values of ``fleet.html``. Each word of ``search`` must be in an asset's name or in its alarm's cause."""
    everyone = [Condition(store, outlooks, *pair) for pair in store.asset_states().items()]
    everyone.sort(key=lambda asset: asset.rank)
    words = search.casefold().split()
    found = [one for one in everyone if all(w in one.name.casefold() or w in one.cause.casefold() for w in words)]
    counts = Counter(asset.overall for asset in found)
    found = [asset for asset in found if state in ("", asset.overall)]
    pages = max(1, math.ceil(len(found) / PAGE_ROWS))
    page = min(max(page, 1), pages)
    return {
        "total": len(everyone),
        "counts": [badge(name) | {"count": counts[name]} for name in State if counts[name] or name == state],
        "found": len(found),
        "rows": [(asset, _spark(asset)) for asset in found[(page - 1) * PAGE_ROWS : page * PAGE_ROWS]],
        "query": {"search": search, "state": state, "page": page},
        "pages": pages,
        "now": when(time.time()),
        "events": losses(store),
        "status": monitor_status(store),
    }


def _spark(asset: Condition) -> dict[str, Any]:
    """The latest health indices in a box of 120 by 28, on a logarithmic scale that takes in the limit."""
    logs = np.log([*history.health_indices(asset.store, asset.name, _SPARK_POINTS, asset.state.repaired_s), 1.0])
    *heights, limit = np.interp(logs, (min(logs.min(), -0.7), max(logs.max(), 0.35)), (26, 2)).tolist()
    step = 120 / (_SPARK_POINTS - 1)
    return {"points": " ".join(f"{120 - step * i:.0f},{y:.1f}" for i, y in enumerate(heights[::-1])), "limit": limit}
