"""The addresses behind an asset's buttons."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, HTTPException

from judder.errors import InputError
from judder.live.learning.feedback import Feedback
from judder.live.store import Store
from judder.messages import Reader
from judder.prognosis.state import State
from judder.web.pages import state_of

Action = Literal["acknowledge", "note", "repair", "remove", "normal", "fault", "replaced", "failed", "undo"]


def action_routes(path: Path) -> APIRouter:
    routes = APIRouter()

    @routes.post("/asset/{action}", status_code=204)
    def act(
        action: Action,
        name: str,
        note: Annotated[str, Body(embed=True, max_length=500)] = "",
        fault: Annotated[str, Body(embed=True, max_length=100)] = "",
    ) -> None:
        try:
            _act(path, action, name, note.strip(), fault.strip())
        except InputError as error:
            raise HTTPException(409, error.message.worded(Reader.PAGE)) from error

    return routes


def _act(path: Path, action: Action, name: str, note: str, fault: str) -> None:
    with Store(path) as store:
        state, feedback = state_of(store, name), Feedback(path, name)
        match action:
            case "acknowledge" if not state.has(State.ALARM):
                raise InputError("There is no alarm to acknowledge.")
            case "acknowledge":
                # Someone else may have been quicker, which is no error and must not lose the note.
                if not store.acknowledge(name, note) and note:
                    store.add_note(name, note)
            case "note" if not note:
                raise InputError("Write the note first.")
            case "note":
                store.add_note(name, note)
            case "repair" if state.repaired_s == state.end_s:
                raise InputError("There has been no verdict since the last repair, so there is no other to record.")
            case "repair":
                store.repair(name, note)
            case "remove":
                store.remove(name)
            case "normal":
                feedback.normal(note)
            case "fault":
                feedback.fault(fault, note)
            case "undo":
                feedback.undo(note)
            case _:
                feedback.replaced(note, failed=action == "failed")
