"""Random models with dynamic dims, in ONNX's text format.

Each takes floats `x` of shape [n,4,w] and integers `k` of the same shape. It is a short chain of steps that keep that
shape, so that any may follow any other, and it may end in one that doesn't. A step may stand in a branch, in a loop or
in a local function.
"""

import re
from dataclasses import dataclass

import onnx


@dataclass
class Step:
    """`text` computes $y from $x, and any other $name is its own. It is valid at opsets `first` to `last`."""

    text: str
    first: int = 11
    last: int = 23


def ints(name, *numbers):
    return f"${name} = Constant<value = int64[{len(numbers)}] {{{', '.join(map(str, numbers))}}}>()\n"


def floats(name, *numbers):
    return f"${name} = Constant<value = float[{len(numbers)}] {{{', '.join(map(str, numbers))}}}>()\n"


def scalar(name, number, element="float"):
    return f"${name} = Constant<value = {element} {{{number}}}>()\n"


def plain(ops, first=11):
    return [Step(f"$y = {op}($x)", first) for op in ops.split()]


def reduced(op, axis):
    """The reduction, with its axes as an attribute and as an input, subtracted from its input."""
    switch = 13 if op == "ReduceSum" else 18
    rest = "\n$y = Sub($x, $r)"
    return [
        Step(f"$r = {op}<axes = [{axis}]>($x)" + rest, last=switch - 1),
        Step(ints("a", axis) + f"$r = {op}($x, $a)" + rest, switch),
    ]


def as_number(condition):
    return condition + "\n$y = Cast<to = 1>($b)"


SCALE = floats("scale", 0.5, 1, 1.5, -2) + floats("bias", 0, 1, -1, 0.25)
REDUCTIONS = ["LogSumExp", "L1", "L2", "SumSquare", "Mean", "Max", "Sum"]
SWAP = "Transpose<perm = [0, 2, 1]>"

FLOAT_STEPS = [
    *plain("Softplus Softsign Sigmoid Tanh Relu Elu Selu HardSigmoid LeakyRelu ThresholdedRelu Sign Round Shrink"),
    *plain("Erf Cos Tan Sinh Cosh Abs Floor"),
    *plain("Celu", 12),
    *plain("HardSwish", 14),
    *plain("Mish", 18),
    *plain('Gelu Gelu<approximate="tanh">', 20),
    *plain("Softmax<axis=1> Softmax<axis=-1> Softmax<axis=0> LogSoftmax<axis=1> Hardmax<axis=1>"),
    *plain("MeanVarianceNormalization<axes=[1]> LpNormalization<axis=1>", 13),
    *plain("Trilu Trilu<upper=0>", 14),
    *[step for op in REDUCTIONS for step in reduced("Reduce" + op, 1)],
    *reduced("ReduceMean", -1),
    Step(scalar("low", -1) + scalar("high", 2) + "$y = Clip($x, $low, $high)"),
    Step(scalar("e", 3, "int64") + "$y = Pow($x, $e)", 12),
    Step(scalar("a", 2, "int64") + "$y = CumSum<reverse = 1>($x, $a)"),
    Step(as_number(scalar("t", 0.5) + "$b = GreaterOrEqual($x, $t)"), 12),
    Step(as_number(scalar("t", 0) + "$b = LessOrEqual($x, $t)"), 12),
    Step(as_number("$b = IsNaN($x)")),
    Step(as_number("$b = IsInf<detect_negative = 0>($x)")),
    Step("$n = Neg($x)\n$y = Mean($x, $n, $x)"),
    Step(SCALE + "$y = InstanceNormalization($x, $scale, $bias)"),
    Step(SCALE + "$y = GroupNormalization<num_groups = 2>($x, $scale, $bias)", 21),
    Step(SCALE + f"$t = {SWAP}($x)\n$n = LayerNormalization($t, $scale, $bias)\n$y = {SWAP}($n)", 17),
    Step(SCALE + f"$t = {SWAP}($x)\n$n = RMSNormalization($t, $scale)\n$y = {SWAP}($n)", 23),
    Step(f"$t = {SWAP}($x)\n$s = Shape($x)\n$y = Reshape<allowzero = 1>($t, $s)", 14),
    Step("$a, $b = Split<axis = 1>($x)\n$y = Concat<axis = 1>($b, $a)", last=17),
    Step("$d = Concat<axis = 2>($x, $x)\n$a, $b = Split<axis = 2>($d)\n$y = Add($a, $b)", last=17),
    Step("$a, $b = Split<axis = 1, num_outputs = 2>($x)\n$y = Concat<axis = 1>($b, $a)", 18),
    Step('$g = Einsum<equation = "ncw,ndw->ncd">($x, $x)\n$y = Einsum<equation = "ncd,ndw->ncw">($g, $x)', 12),
    Step(ints("p", 1, -1) + ints("a", 2) + scalar("c", 7) + "$y = Pad($x, $p, $c, $a)", 18),
    Step("$q, $s, $z = DynamicQuantizeLinear($x)\n$y = DequantizeLinear($q, $s, $z)"),
    Step(f"$t = {SWAP}($x)\n$a = Attention<q_num_heads = 2, kv_num_heads = 2>($t, $t, $t)\n$y = {SWAP}($a)", 23),
    Step("$d = Cast<to = 11>($x)\n$t = Tan($d)\n$y = Cast<to = 1>($t)"),
    Step("$y = ai.onnx.ml.Scaler<offset = [0.5], scale = [2.0]>($x)"),
    Step("$y = ai.onnx.ml.Binarizer<threshold = 0.25>($x)"),
    Step("$y = ai.onnx.ml.Imputer<imputed_value_floats = [3.0], replaced_value_float = 0.0>($x)"),
]

INTEGER_STEPS = [
    *plain("Abs Neg"),
    # onnxruntime's Sign on int64 is itself wrong past 2³¹.
    Step("$u = Cast<to = 6>($x)\n$v = Sign($u)\n$y = Cast<to = 7>($v)"),
    *plain("BitwiseNot", 18),
    *[Step(scalar("m", 1365, "int64") + f"$y = Bitwise{op}($x, $m)", 18) for op in ("And", "Or", "Xor")],
    Step(scalar("m", -7, "int64") + "$y = Mod($x, $m)"),
    Step(scalar("e", 2, "int64") + "$y = Pow($x, $e)", 12),
    Step(scalar("t", 3, "int64") + "$b = GreaterOrEqual($x, $t)\n$y = Where($b, $x, $t)", 12),
    Step("$u = Cast<to = 2>($x)\n$v = Add($u, $u)\n$y = Cast<to = 7>($v)", 14),
    Step("$u = Cast<to = 3>($x)\n$v = Mul($u, $u)\n$y = Cast<to = 7>($v)", 14),
    Step("$y = ai.onnx.ml.LabelEncoder<keys_int64s = [1, 16777217], values_int64s = [5, 6], default_int64 = 0>($x)"),
]

# These give floats of any shape.
ENDINGS = [
    Step("$y = GlobalAveragePool($x)"),
    Step("$y = GlobalMaxPool($x)"),
    Step("$i = ArgMax<axis = 1, select_last_index = 1>($x)\n$y = Cast<to = 1>($i)", 12),
    Step(floats("s", 1, 2, 1) + '$y = Resize<mode = "nearest">($x, "", $s)', 13),
    Step(floats("s", 1, 1.5, 1) + '$y = Resize<mode = "linear">($x, "", $s)', 13),
    Step("$s = Shape<start = 1>($x)\n$y = Cast<to = 1>($s)", 15),
    Step(ints("i", 3, -1, 0) + "$y = Gather<axis = 1>($x, $i)"),
    Step(
        ints("a", 1)
        + "$image = Unsqueeze($x, $a)\n$g, $h = Split<axis = 1>($x)\n"
        + f"$t = {SWAP}($g)\n$grid = Unsqueeze($t, $a)\n$y = GridSample($image, $grid)",
        16,
        17,
    ),
]


def written(step, source, result):
    names = {"x": source, "y": result}
    return re.sub(r"\$(\w+)", lambda found: names.get(found[1], f"{result}_{found[1]}"), step.text) + "\n"


class ModelText:
    def __init__(self, rng):
        self.rng = rng
        self.opset = rng.choice([11, 12, 13, 14, 16, 17, 18, 20, 21, 23])
        self.imports = f'"" : {self.opset}, "ai.onnx.ml" : 3'
        self.nodes = ""
        self.functions = ""

    def pick(self, steps):
        return self.rng.choice([step for step in steps if step.first <= self.opset <= step.last])

    def add(self, steps, source, result, element):
        """One of the steps, in one of the places where a node can stand."""
        step, place = self.pick(steps), self.rng.random()
        shape = f"{element}[n,4,w]"
        if place < 0.1:
            branches = [
                f"{side}_branch = {result}_{side} () => ({shape} {result}_{side}) {{ {text} }}"
                for side in ("then", "else")
                for text in [written(self.pick(steps), source, f"{result}_{side}")]
            ]
            self.nodes += f"{result} = If(flag) <{', '.join(branches)}>\n"
        elif place < 0.2:
            self.nodes += f"""{result}_turns = Constant<value = int64 {{1}}>()
                {result} = Loop({result}_turns, "", {source}) <body = {result}_body
                  (int64 {result}_i, bool {result}_c, {shape} {result}_old)
                  => (bool {result}_on, {shape} {result}_new) {{
                    {result}_on = Identity({result}_c)
                    {written(step, f"{result}_old", f"{result}_new")} }}>\n"""
        elif place < 0.3:
            header = f'<domain: "local", opset_import: [{self.imports}]>'
            self.functions += f"{header} step_{result} (a) => (b) {{ {written(step, 'a', 'b')} }}\n"
            self.nodes += f"{result} = local.step_{result}({source})\n"
        else:
            self.nodes += written(step, source, result)


def random_model(rng):
    text = ModelText(rng)
    outputs = []
    for number in range(rng.randint(1, 2)):
        text.add(FLOAT_STEPS, f"y{number - 1}" if number else "x", f"y{number}", "float")
        outputs.append(f"float[n,4,w] y{number}")
    if rng.random() < 0.3:
        text.nodes += written(text.pick(ENDINGS), "x", "end") + "flat = Flatten<axis = 0>(end)\n"
        outputs.append("float[1,?] flat")
    if rng.random() < 0.4:
        text.add(INTEGER_STEPS, "k", "whole", "int64")
        outputs.append("int64[n,4,w] whole")
    return onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: [{text.imports}, "local" : 1]>
        g (float[n,4,w] x, int64[n,4,w] k, bool flag) => ({", ".join(outputs)}) {{ {text.nodes} }}
        {text.functions}"""
    )
