"""What a CUDA graph asks of a function, checked on a CPU."""

import torch
from torch.fx.experimental.proxy_tensor import make_fx

aten = torch.ops.aten


def waits_for_the_device(node):
    """Whether it reads a value on the host, makes a tensor there, or has a shape that varies."""
    if node.target in (aten.index.Tensor, aten.index_put.default, aten.index_put_.default):
        return any(each.meta["val"].dtype == torch.bool for each in node.args[1] if each)
    tags = set(getattr(node.target, "tags", ()))
    varies = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}
    return bool(tags & varies) or node.target == aten.lift_fresh_copy.default


class Traced:
    """Records the operations of its first call. Later calls replay those alone."""

    def __init__(self, function):
        self._function, self._graph, self.replays = function, None, 0

    def __call__(self, *inputs):
        if self._graph:
            self.replays += 1
            with torch.no_grad():
                return self._graph(*inputs)
        outputs = []
        self._graph = make_fx(lambda *x: outputs.append(self._function(*x)) or outputs[0])(*inputs)
        faults = [node.target for node in self._graph.graph.nodes if waits_for_the_device(node)]
        assert not faults, f"a CUDA graph cannot hold {faults}"
        return outputs[0]
