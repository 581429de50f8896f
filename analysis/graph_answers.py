"""Answers that follow from the wiring: counts, what feeds what, loops and their polarity."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import networkx

from ..data.diagram import Component
from .arithmetic import evaluate
from .confidence import has_doubtful_kind, is_misread
from .doubts import component_doubts, port_doubts, sign_doubts, wiring_doubts
from .findings import Components, Finding, Number, Verdict
from .loops import Walk, find_loops, forward_paths, loop_sign
from .system import System, Unsolvable
from .wording import Wording

_KINDS = {"sum": "sum", "product": "product", "triangle": "gain"}
# A block is one of these if its gain is a multiple of it.
_DYNAMICS: dict[str, list[Callable[[float], float]]] = {
    "integrator": [lambda s: 1 / s, lambda z: 1 / (z - 1), lambda z: z / (z - 1)],
    "delay": [lambda z: 1 / z],
}


def count_components(system: System, wording: Wording) -> Finding:
    components = system.diagram.components
    _refuse(component_doubts(system.diagram, system.graph))
    meanings = wording.meanings
    if meanings & _DYNAMICS.keys():
        _refuse(_kind_doubts(components))
        readings = [_dynamic_blocks(system, min(meanings & _DYNAMICS.keys()))]
    elif meanings & _KINDS.keys():
        _refuse(_kind_doubts(components))
        readings = [[c for c in components if c.kind == _KINDS[min(meanings & _KINDS.keys())]]]
    elif "without sums" in meanings or ("block" in meanings and "with sums" not in meanings):
        if "without sums" in meanings or any(component.kind for component in components):
            _refuse(_kind_doubts(components))
        readings = [[component for component in components if component.kind != "sum"]]
        if "without sums" not in meanings:  # people differ on whether a sum is a block
            readings += [list(components), [c for c in components if c.kind in ("block", None)]]
    else:
        readings = [list(components)]
    return _counted(wording, [[component.name for component in reading] for reading in readings])


def count_wires(system: System, wording: Wording) -> Finding:
    diagram = system.diagram
    _refuse_doubtful_wiring(system)
    return _counted(wording, [[_route(system, (edge.source, edge.target)) for edge in diagram.edges]])


def count_ports(system: System, wording: Wording) -> Finding:
    signals = system.select("in" if "input" in wording.meanings else "out", None)
    _refuse(port_doubts(system.diagram, system.graph))
    return _counted(wording, [[signal.name for signal in signals]])


def count_paths(system: System, wording: Wording) -> Finding:
    _refuse_doubtful_wiring(system)
    _refuse(port_doubts(system.diagram, system.graph))
    source, target = system.only_pair(*[word.text for word in wording.named("signal")])
    paths = forward_paths(system.graph, source.components, min(target.components))
    return _counted(wording, [[_route(system, path) for path in paths]])


def count_loops(system: System, wording: Wording) -> Finding:
    loops = _loops(system)
    asked = wording.meanings & {"negative", "positive"}
    if len(asked) == 1:
        loops = [loop for loop in loops if _polarity(system, loop) in asked]
    finding = _counted(wording, [[_route(system, (*loop, loop[0])) for loop in loops]])
    return Finding([Verdict(("yes" if loops else "no",))], finding.steps) if wording.is_yes_or_no else finding


def polarity(system: System, wording: Wording) -> Finding:
    through = {word.component for word in wording.named("name")}
    loops = [loop for loop in _loops(system) if through <= set(loop)]
    if wording.meanings & {"outer", "inner"} and len(loops) > 1:
        # Loops are nested if the outer one is the longest, and meets all the others.
        chosen, neighbour = (loops[-1], loops[-2]) if "outer" in wording.meanings else loops[:2]
        is_nested = len(chosen) != len(neighbour) and all(set(loop) & set(loops[-1]) for loop in loops)
        loops = [chosen] if is_nested and (len(loops) == 2 or "outer" in wording.meanings) else loops
    found = {_polarity(system, loop) for loop in loops}
    if len(found) != 1:
        raise Unsolvable("the loops differ in polarity" if loops else "no such loop was found")
    [word] = found
    step = wording.say(
        f"The signs around it multiply to a {word} one: ",
        f"沿回路各符号之积为{'负' if word == 'negative' else '正'}：",
    )
    steps = [step + _route(system, (*loop, loop[0])) for loop in loops]
    asked = wording.meanings & {"negative", "positive"}
    if wording.is_yes_or_no and len(asked) == 1:
        return Finding([Verdict(("yes" if word in asked else "no", word))], steps)
    return Finding([Verdict((word,))], steps)


def neighbours(system: System, wording: Wording) -> Finding:
    diagram = system.diagram
    names = wording.named("name")
    subject = names[0].component
    wants_targets = _points_away_from_name(wording)
    _refuse_doubtful_wiring(system, around=subject)
    found = set(system.graph.successors(subject) if wants_targets else system.graph.predecessors(subject))
    listed = [diagram.components[index].name for index in sorted(found)]
    name = diagram.components[subject].name
    if wants_targets:
        step = wording.say(f"The wires from “{name}” reach: ", f"“{name}”的输出连到：")
    else:
        step = wording.say(f"The wires into “{name}” come from: ", f"“{name}”的输入来自：")
    steps = [step + (", ".join(listed) or wording.say("none", "无"))]
    _refuse(_name_doubts(diagram.components[word.component] for word in names))
    if len(names) == 2 and wording.is_yes_or_no:
        return Finding([Verdict(("yes" if names[1].component in found else "no",))], steps)
    if len(names) > 1 or wording.is_yes_or_no:
        raise Unsolvable("the question names more components than it asks about")
    if "count" not in wording.meanings:
        if not found:
            raise Unsolvable(f"no such component was found beside {name!r}")
        _refuse(_name_doubts(diagram.components[index] for index in found))
        return Finding([Components(diagram, frozenset(found))], steps)
    if wording.meanings & {"component", "block"}:
        return Finding([Number(len(found))], steps)
    if wants_targets:
        raise Unsolvable("one output may feed several components, so ask how many components it drives")
    _refuse(port_doubts(diagram, {subject}))
    entering = sum(port.direction == "in" and port.component == subject for port in diagram.ports)
    return Finding([Number(entering + sum(edge.target == subject for edge in diagram.edges))], steps)


def blocks_on_path(system: System, wording: Wording) -> Finding:
    """Those on the forward paths, or those that only feed back."""
    components = system.diagram.components
    looped = {index for loop in _loops(system) for index in loop}
    _refuse(chain(port_doubts(system.diagram, system.graph), _kind_doubts(components)))
    source, target = system.only_pair()
    forward = {
        index
        for path in forward_paths(system.graph, source.components, min(target.components))
        for index in path
    }
    found = [
        i
        for i in sorted(forward if "path" in wording.meanings else looped - forward)
        if components[i].kind != "sum"
    ]
    finding = _counted(wording, [[components[index].name for index in found]])
    if "count" in wording.meanings:
        return finding
    _refuse(_name_doubts(components[index] for index in found))
    return Finding([Components(system.diagram, frozenset(found))], finding.steps[:1])


def count_between(system: System, wording: Wording) -> Finding:
    _refuse_doubtful_wiring(system)
    ends = [word.component for word in wording.named("name")]
    _refuse(_name_doubts(system.diagram.components[index] for index in ends))
    if len(set(ends)) != len(ends) or len(ends) != 2 or not networkx.has_path(system.graph, *ends):
        raise Unsolvable("no path joins two such components")
    path = networkx.shortest_path(system.graph, ends[0], ends[1])
    return Finding([Number(len(path) - 2)], [_route(system, path)])


def _points_away_from_name(wording: Wording) -> bool:
    """Whether the first name is the source. `X feeds what` and `what is fed by X` both say so."""
    order = [word.meaning for word in wording.words]
    at = order.index("name")
    says = set()
    for place, meaning in enumerate(order):
        if meaning in ("next", "previous"):
            says.add(meaning == "next")
        elif meaning in ("drives", "driven"):
            is_passive = "agent" in order[:place]
            is_agent = is_passive and order[at - 1 : at] == ["agent"]
            acts = is_agent if is_passive else at < place
            says.add(acts != (meaning == "driven"))
        elif meaning in ("input", "output"):
            is_before = place == at - 1 and not wording.is_chinese  # `the input of X`
            is_its_own = is_before or place == at + 1
            if is_its_own or not {"drives", "driven", "connects"} & set(order):
                says.add(meaning == "output")
    if len(says) != 1:
        raise Unsolvable("the question does not make clear which way the signal goes")
    return says.pop()


def _dynamic_blocks(system: System, meaning: str) -> list[Component]:
    """Only where every block is spelt out, since `G(s)` or `Filter` may hide more."""
    found = []
    for index, component in enumerate(system.diagram.components):
        gain = system.gains.get(index)
        if gain is None or is_misread(component) or system.is_named_function(index):
            raise Unsolvable(f"what {component.name!r} does is not spelt out")
        if not gain.names & {"s", "z"}:
            continue
        points = (1.7, 2.9, 5.3)
        values = [evaluate(gain, dict.fromkeys(gain.names, 0.83) | {"s": x, "z": x}) for x in points]
        forms = _DYNAMICS[meaning][:1] if "s" in gain.names else _DYNAMICS[meaning][meaning == "integrator" :]
        multiples = [[value / form(x) for value, x in zip(values, points, strict=True)] for form in forms]
        is_one = any(
            all(abs(other - first) < 1e-9 * abs(first) for other in rest) for first, *rest in multiples
        )
        if not is_one or (meaning == "delay" and "s" in gain.names):
            raise Unsolvable(f"{component.name!r} may or may not count as one")
        found.append(component)
    return found


def _loops(system: System) -> list[Walk]:
    _refuse_doubtful_wiring(system)
    return find_loops(system.graph)


def _polarity(system: System, loop: Walk) -> str:
    components = [system.diagram.components[index] for index in loop]
    _refuse(chain(sign_doubts(system.diagram, loop), _kind_doubts(components)))
    _refuse(_name_doubts(component for component in components if component.gain))
    # A phase detector or an amplifier with two inputs may subtract without a sign that says so.
    hides_sign = any(
        component.kind != "sum" and system.input_counts[index] > 1
        for index, component in zip(loop, components, strict=True)
    )
    has_sum = any(component.kind == "sum" for component in components)
    sign = loop_sign(system, loop) if has_sum and not hides_sign else None
    if sign is None:
        raise Unsolvable(f"the diagram does not show the sign of the loop {_route(system, loop)}")
    return "negative" if sign < 0 else "positive"


def _counted(wording: Wording, readings: Sequence[Sequence[str]]) -> Finding:
    listed = "; ".join(readings[0]) or wording.say("none", "无")
    steps = [
        wording.say("They are: ", "分别为：") + listed,
        wording.say("Count them: ", "计数得：") + str(len(readings[0])),
    ]
    return Finding([Number(len(reading)) for reading in readings], steps)


def _route(system: System, walk: Iterable[int]) -> str:
    return " → ".join(system.diagram.components[index].name for index in walk)


def _refuse_doubtful_wiring(system: System, around: int | None = None) -> None:
    if not system.diagram.is_wired:
        raise Unsolvable("the wiring is not known in full")
    graph = system.graph
    needed = set(graph) if around is None else {around, *networkx.all_neighbors(graph, around)}
    _refuse(wiring_doubts(system.diagram, needed))


def _kind_doubts(components: Iterable[Component]) -> Iterable[str]:
    for component in components:
        if component.kind is None or has_doubtful_kind(component):
            yield f"the kind of {component.name!r} is not known for sure"


def _name_doubts(components: Iterable[Component]) -> Iterable[str]:
    return (f"{component.name!r} may be misread" for component in components if is_misread(component))


def _refuse(doubts: Iterable[str]) -> None:
    if reasons := list(doubts):
        raise Unsolvable(*reasons)
