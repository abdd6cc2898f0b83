"""The published networks and their one training loop. Nothing else in Judder imports torch."""

from judder.errors import require

for _library in ("torch", "onnx"):
    require(_library, extra="deep", purpose="Training a network")
