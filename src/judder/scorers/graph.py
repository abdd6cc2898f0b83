"""Writing steps out as one ONNX graph, in words close to NumPy's. Scoring never imports this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from judder.windows.windows import Windows

_OPSET, _IR_VERSION = 17, 8
_BATCH = "n"


class NoOnnxFormError(TypeError):
    """A step has no ``onnx`` method."""


class Graph:
    """Nodes and constants in the order they were added. Every input and output has one row a window."""

    def __init__(self, windows: Windows | None = None) -> None:
        """``windows`` is one window like those that the graph will take."""
        self.windows = windows or Windows.bare(np.ones((1, 1, 1)))
        self._body = helper.make_graph([], "steps", [], [])

    def input(self, name: str, shape: tuple[int, ...] = ()) -> "Value":
        """The float32 input of this name, which is added when it is first asked for."""
        if all(known.name != name for known in self._body.input):
            self._body.input.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [_BATCH, *shape]))
        return Value(self, name, np.dtype(np.float32), shape)

    def constant(self, values: ArrayLike, dtype: DTypeLike | None = None) -> "Value":
        array = np.asarray(values, dtype)
        name = f"c{len(self._body.initializer)}"
        self._body.initializer.append(numpy_helper.from_array(array, name))
        return Value(self, name, array.dtype)

    def node(self, operator: str, inputs: list[str], outputs: int = 1, **attributes: Any) -> list[str]:
        """Add an operator, and return the names of its outputs."""
        names = [f"v{len(self._body.node)}_{number}" for number in range(outputs)]
        self._body.node.append(helper.make_node(operator, inputs, names, **attributes))
        return names

    def inline(self, content: bytes, x: "Value") -> "Value":
        """Copy in another graph of one input and one output, and feed it ``x``."""
        inner = onnx.compose.add_prefix_graph(onnx.load_from_string(content).graph, f"n{len(self._body.node)}_")
        self._body.node.extend([helper.make_node("Identity", [x.name], [inner.input[0].name]), *inner.node])
        self._body.initializer.extend(inner.initializer)
        return Value(self, inner.output[0].name, x.dtype)

    def output(self, name: str, value: "Value", shape: tuple[int, ...] = ()) -> None:
        self._body.node.append(helper.make_node("Identity", [value.astype(np.float32).name], [name]))
        self._body.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [_BATCH, *shape]))

    def model(self) -> onnx.ModelProto:
        return helper.make_model(self._body, ir_version=_IR_VERSION, opset_imports=[helper.make_opsetid("", _OPSET)])

    def serialise(self, metadata: Mapping[str, str] | None = None) -> bytes:
        """The file's bytes, once ONNX has checked the graph."""
        model = self.model()
        helper.set_model_props(model, dict(metadata or {}))
        onnx.checker.check_model(model, full_check=True)
        return model.SerializeToString()


def _operator(name: str, *, reflected: bool = False) -> Any:
    def method(self: "Value", other: Any) -> "Value":
        return self.like(other).op(name, self) if reflected else self.op(name, self.like(other))

    return method


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph. In arithmetic, the other side takes its ``dtype``.

    ``shape`` leaves out the axis of windows, and is known only of what goes into a step or comes out of one.
    """

    graph: Graph
    name: str
    dtype: np.dtype
    shape: tuple[int, ...] = ()

    __array_ufunc__ = None
    __add__ = __radd__ = _operator("Add")
    __mul__ = __rmul__ = _operator("Mul")
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", reflected=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", reflected=True)
    __matmul__, __pow__ = _operator("MatMul"), _operator("Pow")
    maximum, minimum = _operator("Max"), _operator("Min")

    def through(self, step: Any) -> "Value":
        """The step's ONNX form, with the shape and type that its NumPy form gives."""
        if not hasattr(step, "onnx"):
            raise NoOnnxFormError(type(step).__name__)
        result = step.onnx(self)
        example = step(np.ones((1, *self.shape), self.dtype), self.graph.windows)
        return replace(result.astype(example.dtype), shape=example.shape[1:])

    def op(self, operator: str, *others: "Value | ArrayLike", **attributes: Any) -> "Value":
        """Any ONNX operator, with this as its first input."""
        names = [(other if isinstance(other, Value) else self.graph.constant(other)).name for other in others]
        return Value(self.graph, self.graph.node(operator, [self.name, *names], **attributes)[0], self.dtype)

    def like(self, other: "Value | ArrayLike") -> "Value":
        return other.astype(self.dtype) if isinstance(other, Value) else self.graph.constant(other, self.dtype)

    def astype(self, dtype: DTypeLike) -> "Value":
        if (wanted := np.dtype(dtype)) == self.dtype:
            return self
        return replace(self.op("Cast", to=helper.np_dtype_to_tensor_dtype(wanted)), dtype=wanted, shape=self.shape)

    def reshape(self, *shape: int) -> "Value":
        """Reshape each window."""
        return self.op("Reshape", np.array([0, *shape], np.int64))

    def take(self, indices: "Value | ArrayLike", axis: int = -1) -> "Value":
        return self.op("Gather", indices if isinstance(indices, Value) else np.asarray(indices, np.int64), axis=axis)

    def part(self, start: int, stop: int) -> "Value":
        """``[..., start:stop]``."""
        return self.op("Slice", *np.array([[start], [stop], [-1]], np.int64))

    def frames(self, length: int, hop: int, count: int) -> "Value":
        """Cut the last axis into ``(count, length)``."""
        return self.take(self.graph.constant(hop * np.arange(count)[:, None], np.int64) + np.arange(length))

    def beside(self, *others: "Value", axis: int = -1) -> "Value":
        dtype = np.result_type(self.dtype, *(other.dtype for other in others))
        return self.astype(dtype).op("Concat", *(other.astype(dtype) for other in others), axis=axis)

    def reduce(self, how: str, axis: int = -1) -> "Value":
        """The ``Sum``, ``Mean``, ``Min`` or ``Max`` along an axis, which is kept."""
        if how == "Sum":
            return self.op("ReduceSum", np.array([axis], np.int64))
        return self.op(f"Reduce{how}", axes=[axis])

    def square(self) -> "Value":
        return self * self

    def log(self) -> "Value":
        return self.op("Log")

    def where(self, condition: "Value", instead: "Value | ArrayLike") -> "Value":
        """This, but ``instead`` where ``condition`` holds."""
        return replace(condition.op("Where", self.like(instead), self), dtype=self.dtype)

    def without_nan(self, instead: "Value | ArrayLike") -> "Value":
        return self.where(self.op("IsNaN"), instead)

    def squared_distances(self, points: np.ndarray) -> "Value":
        """From each window's row to each of ``points``, in float64 because the sum cancels."""
        rows, lengths = self.astype(float), np.square(points, dtype=float).sum(axis=1)
        return rows.square().reduce("Sum") + lengths - 2 * (rows @ self.graph.constant(points.T))

    def smallest(self, count: int) -> "Value":
        """The indices of the smallest along the last axis, the first of equals first."""
        inputs = [self.name, self.graph.constant([count], np.int64).name]
        return Value(self.graph, self.graph.node("TopK", inputs, 2, largest=0)[1], np.dtype(np.int64))

    def rfft(self, length: int) -> tuple["Value", "Value"]:
        """The real and imaginary parts. In float32, ONNX Runtime's DFT would drown the quiet bands in rounding."""
        column = self.astype(np.float64).op("Unsqueeze", np.array([-1], np.int64))
        spectrum = column.op("DFT", np.int64(length), axis=-2, onesided=1).astype(self.dtype)
        return spectrum.take(0), spectrum.take(1)
