"""The ops of ai.onnx.ml, and TfIdfVectorizer."""

import numpy as np
from onnx import numpy_helper
from single_op import WORDS, recipe

FEATURES = 3
TESTS = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]


def examples(d, missing=False):
    x = d.tensor([d.int(1, 5), FEATURES], low=-2, high=2)
    if missing and d.type.kind == "f":
        x = np.where(d.tensor(x.shape, bool) & d.tensor(x.shape, bool), np.nan, x // 1).astype(d.type)
    return x


def labels(d, count):
    if d.flag():
        return {"classlabels_strings": d.random.sample(WORDS, count)}
    return dict.fromkeys(("classlabels_ints", "classlabels_int64s"), d.random.sample(range(9), count))


def transform(d):
    return d.maybe("SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO")


def columns(rows, names):
    return dict(zip(names.split(), map(list, zip(*rows, strict=True)), strict=True))


@recipe("TreeEnsembleClassifier TreeEnsembleRegressor")
def trees_by_ids(d):
    classifies = d.op.endswith("Classifier")
    count = d.int(1 + classifies, 3)
    voted = d.pick([0], [0], [1], [0, 1]) if classifies and count == 2 else range(count)
    nodes, votes, lowest = [], [], d.pick(-1, 0)
    for tree in range(d.int(1, 3)):
        branches = d.int(0, 4)
        for i in range(2 * branches + 1):
            test, children = (d.pick(*TESTS), (2 * i + 1, 2 * i + 2)) if i < branches else ("LEAF", (0, 0))
            nodes.append((tree, i, d.int(0, FEATURES - 1), test, float(d.int(-1, 1)), *children, d.int(0, 1)))
            votes += [(tree, i, target, d.real(lowest, 1)) for target in voted if i >= branches]
    kind = "class" if classifies else "target"
    return d.case(
        examples(d, missing=True),
        outputs=2,
        n_targets=count,
        aggregate_function=d.maybe("AVERAGE", "MIN", "MAX"),
        base_values=d.maybe(d.reals(d.pick(len(voted), count))),
        post_transform=transform(d),
        **labels(d, count),
        **columns(votes, f"{kind}_treeids {kind}_nodeids {kind}_ids {kind}_weights"),
        **columns(
            nodes,
            "nodes_treeids nodes_nodeids nodes_featureids nodes_modes nodes_values nodes_truenodeids "
            "nodes_falsenodeids nodes_missing_value_tracks_true",
        ),
    )


@recipe("TreeEnsemble")
def trees_by_positions(d):
    targets, roots, nodes, leaves = d.int(1, 3), [], [], 0
    for _ in range(d.int(1, 3)):
        root, branches = len(nodes), d.int(1, 4)
        for i in range(branches):
            places = [(root + c, 0) if c < branches else (leaves + c - branches, 1) for c in (2 * i + 1, 2 * i + 2)]
            nodes.append((d.int(0, FEATURES - 1), *places[0], *places[1], d.int(0, 1)))
        roots.append(root)
        leaves += branches + 1
    modes = d.tensor([len(nodes)], "uint8", 0, 6)
    members = [value for mode in modes if mode == 6 for value in (*d.random.sample([-2, -1, 0, 1], 2), np.nan)]
    return d.case(
        examples(d, missing=True),
        n_targets=targets,
        tree_roots=roots,
        aggregate_function=d.maybe(0, 2, 3),
        post_transform=d.maybe(1, 2, 3),
        leaf_targetids=d.ints(leaves, 0, targets - 1),
        leaf_weights=numpy_helper.from_array(d.tensor([leaves])),
        membership_values=numpy_helper.from_array(np.array(members, d.type)) if members else None,
        nodes_modes=numpy_helper.from_array(modes),
        nodes_splits=numpy_helper.from_array(d.tensor([len(nodes)], low=-1, high=1) // 1),
        **columns(
            nodes,
            "nodes_featureids nodes_truenodeids nodes_trueleafs nodes_falsenodeids nodes_falseleafs "
            "nodes_missing_value_tracks_true",
        ),
    )


@recipe("LinearClassifier LinearRegressor")
def linear(d):
    count = d.int(1, 3)
    numbers = {"coefficients": d.reals(count * FEATURES), "intercepts": d.reals(count)}
    return d.case(
        examples(d), outputs=2, targets=count, post_transform=transform(d), **numbers, **labels(d, max(count, 2))
    )


@recipe("SVMClassifier SVMRegressor")
def support_vector_machine(d):
    classes = d.int(2, 4) if d.op == "SVMClassifier" else 2
    per_class, pairs, calibrated = d.ints(classes, 1, 2), classes * (classes - 1) // 2, d.flag()
    return d.case(
        examples(d),
        outputs=2,
        kernel_type=d.pick("LINEAR", "POLY", "RBF", "SIGMOID"),
        kernel_params=[d.real(0.1, 0.5), d.real(), float(d.int(1, 3))],
        n_supports=sum(per_class),
        vectors_per_class=per_class,
        support_vectors=d.reals(sum(per_class) * FEATURES),
        coefficients=d.reals(sum(per_class) * (classes - 1)),
        rho=[rho + 0.01 for rho in d.reals(pairs)],
        prob_a=d.reals(pairs, -1, 0) if calibrated else None,
        prob_b=d.reals(pairs) if calibrated else None,
        one_class=d.flag(),
        post_transform=transform(d),
        **labels(d, classes),
    )


@recipe("Binarizer Normalizer Scaler")
def rescale(d):
    count = d.pick(1, FEATURES)
    numbers = {"offset": d.reals(count), "scale": d.reals(count), "threshold": d.maybe(d.real())}
    return d.case(d.pick(examples(d), examples(d)[0]), norm=d.pick("MAX", "L1", "L2"), **numbers)


@recipe("Imputer")
def imputer(d):
    count = d.pick(1, FEATURES)
    if d.type.kind == "f":
        return d.case(examples(d, True), imputed_value_floats=d.reals(count), replaced_value_float=d.pick(1.0, np.nan))
    return d.case(examples(d), imputed_value_int64s=d.ints(count, 5, 9), replaced_value_int64=d.int(0, 1))


@recipe("ArrayFeatureExtractor")
def array_feature_extractor(d):
    return d.case(d.tensor([*d.shape(0, 2), FEATURES]), d.tensor(d.ints(d.int(0, 2), 1, 3), "int64", 0, FEATURES - 1))


@recipe("FeatureVectorizer")
def feature_vectorizer(d):
    count = d.int(1, 3)
    return d.case(*(d.tensor([2, d.int(1, 3)]) for _ in range(count)), inputdimensions=d.ints(count, 1, 3))


@recipe("CategoryMapper LabelEncoder OneHotEncoder")
def encoder(d):
    lists = {"strings": d.random.sample(WORDS, 4), "int64s": d.random.sample(range(-2, 4), 4), "floats": [0, 1, 0.5, 2]}
    own, other = {"O": "strings", "f": "floats"}.get(d.type.kind, "int64s"), d.pick(*lists)
    named = {f"keys_{own}": lists[own], f"values_{other}": lists[other][::-1], "classes_strings": lists["strings"]}
    for kind in ("strings", "int64s"):
        if d.op == "CategoryMapper" or (kind == "strings") == (own == "strings"):
            named[f"cats_{kind}"] = lists[kind]
    defaults = {"default_string": d.maybe("?"), "default_int64": d.maybe(7), "default_float": d.maybe(7.5)}
    return d.case(d.tensor(), **named, **defaults)


@recipe("ZipMap")
def zip_map(d):
    return d.case(d.pick(examples(d), examples(d)[0]), **labels(d, FEATURES))


@recipe("TfIdfVectorizer")
def tf_idf(d):
    tokens, shortest = WORDS[1:4] if d.type.kind == "O" else [1, 2, 3], d.int(1, 3)
    grams = [d.random.sample(list(np.ndindex((3,) * length)), 3) for length in (1, 2, 3)]
    pool = [tokens[i] for same_length in grams for gram in same_length for i in gram]
    return d.case(
        d.numpy.choice(tokens, [*d.pick([], [2]), d.int(0, 12)]).astype(d.type),
        mode=d.pick("TF", "IDF", "TFIDF"),
        min_gram_length=shortest,
        max_gram_length=d.int(shortest, 3),
        max_skip_count=d.int(0, 2),
        ngram_counts=[0, 3, 9],
        ngram_indexes=d.random.sample(range(9), 9),
        weights=d.maybe(d.reals(9)),
        **{"pool_strings" if d.type.kind == "O" else "pool_int64s": pool},
    )
