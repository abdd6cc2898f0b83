"""What people tell the monitor about an asset, and taking it back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike

from judder.errors import InputError
from judder.fleet.assets import known_as
from judder.fleet.watched import LoadedModel
from judder.live.learning.plan import LearningPlan
from judder.live.record import AssetRecord
from judder.live.store import Store, learning
from judder.messages import Remedy
from judder.model.model import Model
from judder.prognosis.state import State
from judder.verdicts.events import Event, EventKind, Explanation, MonitorReason
from judder.verdicts.findings import Finding

LEARN_S = 86_400.0
_ALARM_EXCERPTS = 5
_OWN_REMEDIES: dict[str | Remedy, Remedy] = {Remedy("name_fault_or_force"): Remedy("name_fault_or_force_normal")}
"""For the remedies of ``Model.update`` that are carried out differently through feedback."""


class Feedback:
    """Feedback on one asset of a store. A monitor that is running takes it up within a second.

    The models that it makes are kept in the store and serve this asset alone, until its model file is replaced. No
    model file is changed.

    Parameters
    ----------
    store : path
        The history that a monitor keeps.
    asset : str
        The machine, as the store names it.
    """

    def __init__(self, store: str | PathLike[str], asset: str) -> None:
        with Store(store) as opened:
            self._path, self._asset = store, known_as(asset, opened.assets()) or ""
        if not self._asset:
            raise InputError(f"{store} has no asset {asset!r}. The dashboard lists those that it has.")

    def normal(self, note: str = "", *, force: bool = False) -> None:
        """The latest alarm or unfamiliar spell was harmless: add its samples to the baseline, and end it.

        Parameters
        ----------
        note : str
            A remark to keep with the event.
        force : bool
            Accept samples that look like damage. That stays visible on the asset, and the danger level does not move.
        """
        with self._teaching(EventKind.MARKED_NORMAL, None, force, note) as state:
            state.forget_alarm()
            state.troubles.pop(State.UNFAMILIAR, None)

    def fault(self, name: str, note: str = "") -> None:
        """The latest alarm was this fault: name it when it comes again. The alarm goes on.

        Parameters
        ----------
        name : str
            The fault's label.
        note : str
            A remark to keep with the event.
        """
        with self._teaching(EventKind.FAULT_NAMED, name, False, note):
            pass

    def replaced(self, note: str = "", *, failed: bool = False, learn_s: float = LEARN_S, force: bool = False) -> None:
        """A part was replaced: end the alarm and the life, and learn a new baseline from what comes next.

        Parameters
        ----------
        note : str
            A remark to keep with the event.
        failed : bool
            Whether the part had failed. If not, its life counts as censored.
        learn_s : float
            For how long to learn. Meanwhile the old model judges.
        force : bool
            Learn it even if it looks like damage, or like the fault of the alarm. That stays visible on the asset. It
            also lets an asset with no model be learned although it shows a fault line.
        """
        if not learn_s > 0:
            raise InputError(f"learn_s must be a number of seconds above 0; got {learn_s}.")
        with Store(self._path) as store, store.changing(self._asset) as state:
            if state.has(State.ALARM):
                learning.keep_alarm_excerpts(store, self._asset, _ALARM_EXCERPTS)
            elif not state.learning:
                learning.forget_excerpts(store, self._asset, learning.REPLACED_FOR)
            # With no model, no gate will say what is overruled, so it is the verdict that was last passed over.
            refused = state.learning.passed_over if force and state.learning and not state.base else None
            store.end_life(self._asset, EventKind.REPLACED, state, note, failed=failed)
            learning.forget_excerpts(store, self._asset, learning.BASELINE)
            first = bool(state.learning and state.learning.first)
            state.learning = LearningPlan(period_s=learn_s, first=first, force=force)
            state.overruled = [refused] if refused else []

    def undo(self, note: str = "") -> str:
        """Take back the latest feedback or repair, with any baseline learned since.

        Parameters
        ----------
        note : str
            A remark to keep with the event.

        Returns
        -------
        str
            The name of the event that is undone.
        """
        asset = self._asset
        with Store(self._path) as store, store.changing(asset) as state:
            if not (latest := learning.undoable(store, asset)):
                raise InputError(f"There is no feedback on {asset} that can be undone.")
            kind, before = latest.kind, latest.before
            if learning.changes_baseline(store, asset, latest.number):
                learning.forget_excerpts(store, asset, learning.BASELINE)
                state.learning = before.learning and before.learning.anew()
            if kind is not EventKind.FAULT_NAMED and not state.has(State.ALARM):
                state.alarm, state.alarm_id = before.alarm, before.alarm_id
            state.repaired_s, state.overruled = before.repaired_s, before.overruled
            learning.forget_feedback(store, asset, latest.number)
            store.add_event(Event(EventKind.UNDONE, asset, undone=kind, alarm=state.alarm_id, note=note))
            store.forget_unused_models()
        return kind.value

    def model(self) -> Model:
        """Get the asset's model with all that it has been taught.

        Returns
        -------
        Model
            To ``save``, or to score with.
        """
        with Store(self._path) as store:
            return self._model(store)

    def _model(self, store: Store) -> Model:
        state, taught = store.asset_state(self._asset) or AssetRecord(), learning.taught(store, self._asset)
        if loaded := learning.stored_model(store, taught.model if taught and taught.base == state.base else state.base):
            return loaded.model
        raise InputError(f"The store has no model of {self._asset}, as it has had no alarm. Use its model file.")

    @contextmanager
    def _teaching(self, kind: EventKind, fault: str | None, force: bool, note: str) -> Iterator[AssetRecord]:
        """The model is made outside the transaction, so that the monitor does not wait for it."""
        asset = self._asset
        with Store(self._path) as store:
            seen = learning.latest_feedback(store, asset)
            recordings = learning.excerpts(store, asset, learning.EVIDENCE)
            if not recordings:
                raise InputError(f"No samples of an alarm on {asset} are kept.", Remedy("update_from_recordings"))
            old = self._model(store)
            try:
                taught = LoadedModel.of(old.update(recordings, fault=fault, force=force))
            except InputError as error:
                raise InputError(*(_OWN_REMEDIES.get(part, part) for part in error.message.parts)) from error
            with store.changing(asset) as state:
                if learning.latest_feedback(store, asset) != seen:
                    raise InputError(f"Other feedback on {asset} came meanwhile. Look at it, and try again.")
                store.add_feedback(asset, kind, state, model=taught)
                event = Event(kind, asset, fault=fault or "", model=taught.id, alarm=state.alarm_id, note=note)
                for code, fields in taught.model.judge.overruled[len(old.judge.overruled) :]:
                    state.overruled.append((code, fields))
                    sign = {"code": code, "fields": Finding.from_codes(code, fields).all_fields()}
                    event = replace(event, reason=Explanation(MonitorReason.OVERRULED, sign))
                store.add_event(event)
                yield state
