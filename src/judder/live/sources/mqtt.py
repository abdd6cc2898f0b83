"""Messages of samples, or of readings, from an MQTT broker."""

import time
from typing import NamedTuple

from judder.data import ReadOptions
from judder.errors import InputError
from judder.fleet.watched import WatchedFleet
from judder.live.intake.flat_json import ASSET, FlatMessages
from judder.live.intake.packets import Loss
from judder.live.intake.payload import MAX_BYTES, decode
from judder.live.intake.stretches import BATCH_VALUES
from judder.live.links.broker import Broker
from judder.live.sources.backlog import MOST_BYTES, Backlog
from judder.live.sources.source import Item, Source, SourceOptions
from judder.live.store.store import MOST_ASSETS
from judder.messages import Message
from judder.verdicts.events import LossKind


def subscribe(options: SourceOptions, fleet: WatchedFleet | None = None, *_: object) -> Source:
    """The messages on the address's topic. Bad options are refused at once; connecting waits for the first item."""
    return _while_connected(*_prepared(options, fleet.default_asset if fleet else "machine"))


def probe(options: SourceOptions) -> str:
    broker, _inbox = _prepared(options, "machine")
    with broker:
        broker.require()
    limit = f", which takes packets of up to {broker.largest_packet:,} bytes" if broker.largest_packet else ""
    return f"subscribed to {broker.topic} at {broker.where}{limit}"


def _prepared(options: SourceOptions, default_asset: str) -> tuple[Broker, "Inbox"]:
    are_readings = ASSET in options.address or options.fields or options.read.readings
    if not are_readings:
        kind = "MQTT, where each message states its own asset, rate, channels and units"
        options.allow_only("rpm", "machine", kind=kind)
        inbox = Inbox(options.read)
    else:
        options.allow_only("rpm", "machine", "asset", "field", "readings", kind="readings over MQTT")
        topic = options.address.partition("://")[2].partition("/")[2].partition("?")[0]
        flat = FlatMessages(topic, options.fields, options.asset or default_asset, options.read)
        inbox = Inbox(options.read, flat=flat)
    return Broker(options.address.replace(ASSET, "+"), inbox.put, options.credentials), inbox


def _while_connected(broker: Broker, inbox: "Inbox") -> Source:
    with broker:
        yield from inbox


class _Message(NamedTuple):
    payload: bytes
    source: str
    received: float


class Inbox(Backlog[_Message]):
    """Messages that wait to be decoded. ``read`` gives them the machine file, and the speed where they state none.

    Streams that begin together fall due together, and each sends up to a batch while the others' are scored. The first
    round takes up to twice as long, as its memory is new. So there is room for two more batches with each asset.
    """

    def __init__(self, read: ReadOptions, most_bytes: int = MOST_BYTES, flat: FlatMessages | None = None) -> None:
        super().__init__(most_bytes)
        self._read, self._flat, self._assets = read, flat, set[str]()

    def put(self, message: bytes, source: str) -> None:
        if len(message) > MAX_BYTES:
            self.drop(LossKind.OVERSIZED)
        else:
            self.add(_Message(message, source[:200], time.monotonic()), len(message))

    def __iter__(self) -> Source:
        for entry in self.entries():
            yield self._decode(entry) if isinstance(entry, _Message) else entry

    def _decode(self, message: _Message) -> Item:
        try:
            packet = self._flat.decode(*message) if self._flat else decode(*message, self._read)
        except InputError as error:
            return Loss(LossKind.MALFORMED, 1, None, Message(f"{message.source}:", error.message))
        if not self._flat and packet.asset not in self._assets and len(self._assets) < MOST_ASSETS:
            self._assets.add(packet.asset)
            self.most_bytes += 2 * BATCH_VALUES * packet.samples.itemsize
        return packet
