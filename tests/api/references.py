"""Each model's forward pass, straight from its equations and with none of the server's shortcuts.

A function takes a Stored model, a user's row and their history as (item row, Unix seconds) pairs,
and returns a function from an item's row to its score.
"""

from collections import Counter, defaultdict
from datetime import datetime, timezone
from itertools import groupby

import numpy as np
from scipy.special import expit, logsumexp, softmax


def relu(x):
    return np.maximum(x, 0)


def lstm(model, name, inputs):
    h = c = np.zeros(len(model[f"{name}_recurrent"]))
    for x in inputs:
        gates = x @ model[f"{name}_input"] + h @ model[f"{name}_recurrent"]
        i, f, g, o = np.split(gates + model[f"{name}_bias"][0], 4)
        c = expit(f) * c + expit(i) * np.tanh(g)
        h = expit(o) * np.tanh(c)
    return h


def sample(model, node):
    """The node's sampled neighbours, and the relation to each."""
    first = sum(map(len, model["neighbours"][:node]))
    neighbours = model["neighbours"][node]
    return neighbours, model["links"][first:first + len(neighbours), 0] // 2


def weighted_sum(logits, vectors):
    return softmax(logits) @ np.array(vectors) if len(logits) else 0


def lightkgcn(model, user, _):
    options, u, vectors = model.options, model["users"][user], model["nodes"]
    c = {"none": 1, "sample": 1 / options["neighbours"]}[options["scale"]]

    def n(hop, node):
        if hop == 0:
            return vectors[node]
        neighbours, relations = sample(model, node)
        inner = [c * n(hop - 1, neighbour) for neighbour in neighbours]
        return weighted_sum(model["relations"][relations] @ u, inner)

    hops = range(1, options["hops"] + 1)
    return lambda item: u @ (vectors[item] + sum(n(hop, item) for hop in hops) / (len(hops) + 1))


def convolve(model, attend, node, layers):
    if layers == 0:
        return model["nodes"][node]
    neighbours, relations = sample(model, node)
    own, *others = (convolve(model, attend, each, layers - 1) for each in (node, *neighbours))
    around = weighted_sum(attend(neighbours, relations), others) + np.zeros_like(own)
    aggregator, weights = model.options["aggregator"], model[f"weights_{layers - 1}"]
    x = {"sum": own + around, "concat": np.hstack([own, around]), "neighbours": around}[aggregator]
    if aggregator == "concat":
        weights = np.vstack([model[f"self_weights_{layers - 1}"], weights])
    activation = np.tanh if layers == model.options["hops"] else relu
    return activation(x @ weights + model[f"bias_{layers - 1}"][0])


def kgcn(model, user, _):
    u = model["users"][user]

    def attend(_, relations):
        return model["relations"][relations] @ u

    return lambda item: u @ convolve(model, attend, item, model.options["hops"])


def gacn(model, user, _):
    u = model["users"][user]

    def attend(neighbours, _):
        return model["nodes"][neighbours] @ u

    def score(item):
        x = convolve(model, attend, item, model.options["hops"])
        if not model.options["reencode"]:
            return u @ x
        first = np.vstack([model["encoder_item"], model["encoder_user"]])
        hidden = relu(np.hstack([x, u]) @ first + model["encoder_bias"][0])
        return (hidden @ model["decoder"] + model["decoder_bias"][0]) @ x

    return score


def lgfrec(model, user, _):
    x = np.vstack([model["user_inputs"], model["item_inputs"]])
    n_users = len(model["user_inputs"])
    adjacency = np.zeros((len(x), len(x)))
    for fan, items in enumerate(model["likes"]):
        adjacency[fan, n_users + items] = adjacency[n_users + items, fan] = 1
    scales = np.diag(np.maximum(adjacency.sum(1), 1) ** -0.5)
    low_pass = (np.eye(len(x)) + scales @ adjacency @ scales) / 2
    for layer in range(model.options["layers"]):
        x = low_pass @ x @ model[f"weights_{layer + 1}"]
    return lambda item: x[user] @ x[n_users + item]


def mtfe(model, _, history):
    options, vectors = model.options, model["entities"]
    hops = max(options["hops"], 1)

    def means(item):
        rows = model["hops"][item * hops:(item + 1) * hops]
        return np.array([vectors[row].sum(0) / max(len(row), 1) for row in rows])

    history = history[-options["window"]:]
    x = np.array([vectors[item] + means(item)[0] for item, _ in history])
    dates = [datetime.fromtimestamp(time, timezone.utc).date() for _, time in history]
    periods = {"item_scale": range(len(x)), "day_scale": dates,
               "week_scale": [date.isocalendar()[:2] for date in dates]}

    def sums(scale):
        runs = groupby(zip(periods[scale], x), key=lambda pair: pair[0])
        return [sum(vector for _, vector in run) for _, run in runs]

    user = sum(lstm(model, scale, sums(scale)) for scale in periods if options[scale])

    latest_first = x[::-1][:options["recent"]]
    q, k, v = (latest_first @ model[name] for name in ("queries", "keys", "values"))
    if options["attention"] == "learnt":
        attention = softmax(model["beta"][:len(q), 0] @ (q @ k.T))
    else:
        attention = softmax(k @ q[0] / np.sqrt(options["dimensions"]))
    short_term = attention @ v

    def score(item):
        theta = softmax(means(item) @ short_term)
        bias = model["biases"][item, 0] if options["item_bias"] else 0
        return user @ (vectors[item] + theta @ means(item)) + bias

    return score


def kprn(model, user, _):
    """Sums over every path, so it agrees with a server that may sample more than there are."""
    options, n_nodes, n_items = model.options, len(model["entities"]), len(model["popularity"])
    links, relations = defaultdict(list), defaultdict(Counter)
    for fan, items in enumerate(model["likes"]):
        for item in items:
            links[n_nodes + fan].append((1, item))
            links[item].append((2, n_nodes + fan))
    for (head, tail), [relation] in zip(model["triple_ends"], model["triple_relations"]):
        links[head].append((3 + 2 * relation, tail))
        links[tail].append((4 + 2 * relation, head))
        relations[head][relation] += 1
        relations[tail][relation] += 1

    def paths(steps, at, item):
        if at == item:
            yield from [steps + [(item, 0)]] if len(steps) > 1 else []
        elif len(steps) + 1 < options["path_nodes"]:
            for link, following in links[at]:
                if all(following != passed for passed, _ in steps):
                    yield from paths(steps + [(at, link)], following, item)

    def step(vertex, link):
        if vertex >= n_nodes:
            vector, kind = model["users"][vertex - n_nodes], 0
        else:
            vector = model["entities"][vertex]
            kind = 1 if vertex < n_items else 2 + relations[vertex].most_common(1)[0][0]
        return np.hstack([vector, model["types"][kind],
                          model["links"][link] * options["link_vectors"]])

    def path_score(path):
        h = lstm(model, "lstm", [step(*each) for each in path])
        inner = relu(h @ model["dense"] + model["dense_bias"])
        return (inner @ model["output"] + model["output_bias"]).item()

    def damped(path):
        return np.prod([len(links[vertex]) ** -options["damping"] for vertex, _ in path[1:-1]])

    def score(item):
        floor, floor_slope, count_slope, fame_slope = model["facts"][:, 0]
        fame = np.log1p(sum(fan != n_nodes + user for link, fan in links[item] if link == 2))
        found = list(paths([], n_nodes + user, item))
        assert len(found) < options["paths"]
        if not found:
            return floor + floor_slope * fame
        weights = np.array(list(map(damped, found))) / len(set(model["likes"][user]) - {item})
        pooled = logsumexp([path_score(path) / options["gamma"] for path in found], b=weights)
        sharpening = count_slope * np.log(weights.sum() * n_items) + fame_slope * fame
        return pooled + options["sharpen"] * sharpening

    return score
