"""The physical evidence in one recording, with no training: ``gather_evidence(recording, machine)``."""

from judder.model.evidence.gathering import Evidence, gather_evidence

__all__ = ["Evidence", "gather_evidence"]
