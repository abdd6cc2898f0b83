"""Freezing a network as an ONNX graph.

The few kinds of layer are written out directly. torch's exporter takes seconds for each network, which a study pays
for every fold and snapshot, and it records the paths of the source files.
"""

from typing import Any

import torch
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper, shape_inference
from torch import nn

from judder.methods.nets.architectures import Residual, Shape


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | torch.Tensor | None, **attributes: Any) -> str:
        """Add an operator, and return the name of its output."""
        names = [value if isinstance(value, str) else self._weight(value) for value in inputs if value is not None]
        self.nodes.append(helper.make_node(operator, names, [f"y{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _weight(self, values: torch.Tensor) -> str:
        self.weights.append(numpy_helper.from_array(values.numpy(force=True), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def layer(self, layer: nn.Module, x: str) -> str:
        """Add what ``layer`` computes once trained, and return the name of its output."""
        match layer:
            case nn.Sequential():
                for inner in layer:
                    x = self.layer(inner, x)
                return x
            case Residual():
                return self.node("Add", self.layer(layer.path, x), self.layer(layer.shortcut, x))
            case nn.Conv2d():
                return self.node("Conv", x, layer.weight, layer.bias, strides=layer.stride, pads=layer.padding * 2)
            case nn.BatchNorm2d():
                statistics = (layer.running_mean, layer.running_var)
                return self.node("BatchNormalization", x, layer.weight, layer.bias, *statistics, epsilon=layer.eps)
            case nn.Linear():
                return self.node("Gemm", x, layer.weight, layer.bias, transB=1)
            case nn.ReLU():
                return self.node("Relu", x)
            case nn.LeakyReLU():
                return self.node("LeakyRelu", x, alpha=layer.negative_slope)
            case nn.MaxPool2d():
                return self.node("MaxPool", x, kernel_shape=[layer.kernel_size] * 2, strides=[layer.stride] * 2)
            case nn.AdaptiveAvgPool2d(output_size=1):
                return self.node("GlobalAveragePool", x)
            case nn.Flatten():
                return self.node("Flatten", x)
        raise TypeError(f"No ONNX form is known for {layer}.")


def to_onnx(network: nn.Module, shape: Shape) -> bytes:
    """The graph from ``x``, shaped ``(windows, *shape)``, to the network's features."""
    graph = _Graph()
    result = graph.layer(network, "x")
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["windows", *shape])]
    outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, ["windows", count_features(network)])]
    body = helper.make_graph(graph.nodes, "network", inputs, outputs, graph.weights)
    model = helper.make_model(body, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    _drop_unused_rows(model)
    return model.SerializeToString()


def _drop_unused_rows(model: ModelProto) -> None:
    """Where a convolution ends in one row, most rows of its kernel only ever meet padding."""
    inferred = shape_inference.infer_shapes(model).graph
    shapes = {value.name: value.type.tensor_type.shape.dim for value in (*inferred.input, *inferred.value_info)}
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Conv" and shapes[node.output[0]][2].dim_value == 1:
            pads, tensor = next(a.ints for a in node.attribute if a.name == "pads"), weights[node.input[1]]
            kernel = numpy_helper.to_array(tensor)[:, :, pads[0] : pads[0] + shapes[node.input[0]][2].dim_value]
            tensor.CopyFrom(numpy_helper.from_array(kernel, tensor.name))
            pads[0] = pads[2] = 0


def count_features(network: nn.Module) -> int:
    """The width of the output, which is that of the last layer with weights."""
    return len(list(network.parameters())[-1])
