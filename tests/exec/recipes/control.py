"""Control flow, sequences and optionals."""

import numpy as np
from onnx import parser
from single_op import recipe


def body(text):
    """Its values have no shapes, so that they fit any."""
    return parser.parse_graph(f"body {text}")


@recipe("If")
def branch(d):
    then, otherwise = (body(f"() => (float[1] y) {{ y = Constant<value = float[1] {{{n}}}>() }}") for n in (1, 2))
    return d.case(d.tensor(d.pick([], [1])), then_branch=then, else_branch=otherwise)


@recipe("Loop")
def loop(d):
    step = body(
        "(int64 i, bool go, float[] x) => (bool again, float[] next, float[] seen) "
        "{ again = Identity(go) next = Tanh(x) seen = Sigmoid(x) }"
    )
    return d.case(np.array(d.int(1, 3)), d.maybe(np.array(True)), d.tensor(dtype="f"), outputs=2, body=step)


@recipe("Scan")
def scan(d):
    step = body("(float[] sum, float[] x) => (float[] next, float[] seen) { next = Add(sum, x) seen = Neg(next) }")
    shape, direction = d.ints(d.int(0, 2), 1, 3), d.maybe([0], [1])
    if d.version == 8:
        state, x = d.tensor([2, *shape], "f"), d.tensor([2, 3, *shape], "f")
        return d.case(None, state, x, outputs=2, body=step, num_scan_inputs=1, directions=direction)
    axis = d.axis(len(shape) + 1)
    return d.case(
        d.tensor(shape, "f"),
        np.moveaxis(d.tensor([d.int(1, 3), *shape], "f"), 0, axis),
        outputs=2,
        body=step,
        num_scan_inputs=1,
        scan_input_axes=[axis],
        scan_input_directions=direction,
        scan_output_axes=d.maybe([d.axis(len(shape) + 1)]),
        scan_output_directions=d.maybe([0], [1]),
    )


def sequence(d, shape=None, dtype=None):
    return [d.tensor(shape, dtype) for _ in range(d.int(1, 3))]


@recipe("SequenceAt SequenceErase SequenceInsert SequenceLength")
def sequence_access(d):
    items = sequence(d)
    position = d.int(-len(items), len(items) - (d.op != "SequenceInsert"))
    return d.case(items, tensor=d.tensor(), position=position if d.op == "SequenceAt" else d.maybe(position))


@recipe("SequenceConstruct")
def sequence_construct(d):
    return d.case(*sequence(d))


@recipe("SequenceEmpty")
def sequence_empty(d):
    return d.case(dtype=d.maybe(1, 7))


@recipe("SequenceMap")
def sequence_map(d):
    step = body("(float[] x, float[] y) => (float[] z) { z = Mul(x, y) }")
    return d.case(sequence(d, dtype="f"), d.tensor([], "f"), body=step)


@recipe("ConcatFromSequence")
def concat_from_sequence(d):
    shape, new_axis = d.shape(1), d.flag()
    return d.case(sequence(d, shape), axis=d.axis(len(shape) + bool(new_axis)), new_axis=new_axis)


@recipe("Optional OptionalGetElement OptionalHasElement")
def optional(d):
    return d.case(d.pick(d.tensor(), sequence(d)))
