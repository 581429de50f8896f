"""Digital systems: filters, rate changers, decoders, chips, and networks of arbitrary blocks."""

import math
from random import Random

from .parts import FORMULAS, MODULES, PARTS, SIGNALS, Kit
from .plan import Block, Plan


def tapped_filter(rng: Random) -> Plan:
    """A direct-form FIR filter, or its transposed form."""
    plan, kit = Plan("dsp", "FIR filter"), Kit(rng)
    weights = [rng.randint(2, 9) for _ in range(rng.randint(2, 6))]
    transposed = rng.random() < 0.4
    tap, total = plan.terminal(0, 0, "$x[n]"), None
    for index, weight in enumerate(weights):
        col = 2 * index + 1
        if total:
            delay = plan.add(kit.part("Delay", col - 1, 2 if transposed else 0))
            plan.link(total if transposed else tap, delay)
            tap, total = (tap, delay) if transposed else (delay, total)
        product = plan.add(kit.gain(str(weight), col, 1))
        plan.link(tap, product)
        if total:
            node = plan.add(kit.part("Sum", col, 2))
            plan.link(total, node)
            plan.link(product, node)
            product = node
        total = product
    plan.link(plan.blocks[-1], plan.terminal(2 * len(weights), 2, "$y[n]"))
    plan.facts = {"taps": len(weights)} | {f"weight{index}": weight for index, weight in enumerate(weights)}
    return plan


def rate_changer(rng: Random) -> Plan:
    plan, kit = Plan("dsp", "Sample-rate converter"), Kit(rng)
    rate, up, down = rng.choice((24, 48, 96, 192)), rng.choice((2, 3, 5)), rng.choice((4, 6, 8))
    shape = rng.choice(("rect", "circle"))
    path = [plan.terminal(0, 0, f"x[n]\n{rate} kHz"), plan.add(Block(1, 0, shape, f"↑{up}"))]

    def section(integrates: bool) -> None:
        col = path[-1].col + 1
        node = plan.add(kit.part("Sum", col + (not integrates), 0))
        delay = plan.add(kit.part("Delay", col + integrates, 1))
        plan.link(node if integrates else path[-1], delay)
        plan.link(delay, node, sign="" if integrates else "−")
        path.append(node)

    sections = rng.randint(0, 2)
    for _ in range(sections):
        section(integrates=True)
    path.append(plan.add(kit.part("LPF", path[-1].col + 2, 0)))
    path.append(plan.add(Block(path[-1].col + 1, 0, shape, f"↓{down}")))
    for _ in range(sections):
        section(integrates=False)
    path.append(plan.add(kit.gain("$K", path[-1].col + 1, 0)))
    plan.chain(*path, plan.terminal(path[-1].col + 1, 0, "y[m]"))
    plan.facts = {"rate": rate, "up": up, "down": down}
    return plan


def filter_bank(rng: Random) -> Plan:
    plan, kit = Plan("dsp", "Filter bank"), Kit(rng)
    bands, rate, shape = rng.randint(2, 5), rng.choice((60, 120, 240)), rng.choice(("rect", "circle"))
    source = plan.terminal(0, rng.choice((0, bands // 2)), f"x[n]\n{rate} kHz")
    if rng.random() < 0.5:
        plan.link(source, source := plan.add(kit.part("Buffer", 1, source.row)))
    if rng.random() < 0.5:
        joint = plan.add(kit.part("Sum", 6, bands // 2))
    else:
        joint = plan.add(kit.part("Mux", 6, 0))
        joint.rows = bands
    synthesis = rng.random() < 0.5
    for row in range(bands):
        arm = [Block(2, row, text=f"$H_{{{row}}}(z)"), Block(3, row, shape, f"↓{bands}")]
        arm += [Block(4, row, shape, f"↑{bands}"), Block(5, row, text=f"$F_{{{row}}}(z)")] * synthesis
        plan.chain(source, *map(plan.add, arm), joint)
    plan.link(joint, plan.terminal(7, bands // 2, "y[n]"))
    plan.facts = {"rate": rate, "bands": bands}
    return plan


def decision_feedback(rng: Random) -> Plan:
    plan, kit = Plan("decoding", "Decision-feedback receiver"), Kit(rng)
    taps, bits, baud = rng.randint(1, 4), rng.randint(1, 3), rng.choice((10, 14, 28, 56))
    roles = [*["Amplifier"] * rng.randint(0, 1), "Equalizer", "Sum", "Slicer"]
    roles += rng.choice((["Decoder"], ["Interleaver", "Decoder"]))
    path = [plan.add(kit.part(role, col, 0)) for col, role in enumerate(roles, 1)]
    source = plan.terminal(0, 0, f"PAM-{2**bits}\n{baud} GBd")
    plan.chain(source, *path, plan.terminal(len(path) + 1, 0, "Data"))
    node, previous = path[roles.index("Sum")], path[roles.index("Slicer")]
    total = node
    if taps > 1:
        plan.link(total := plan.add(kit.part("Sum", node.col, 1)), node, sign="−")
    for row in range(1, taps + 1):
        delay = plan.add(kit.part("Delay", node.col + 2, row))
        weight = plan.add(kit.gain(f"$w_{{{row}}}", node.col + 1, row))
        plan.chain(previous, delay, weight)
        plan.link(weight, total, sign="−" if total is node else "")
        previous = delay
    plan.facts = {"feedback_taps": taps, "symbol_bits": bits, "baud": baud}
    return plan


def chip(rng: Random) -> Plan:
    """Modules on either side of a bus."""
    plan, width = Plan("soc", "System on chip"), rng.randint(2, 5)
    bus = plan.add(Block(0, 1, text=rng.choice(("AHB Bus", "Interconnect", "Crossbar")), cols=width))
    names = iter(rng.sample(MODULES, 4 * width))
    for row, outwards in ((0, -1), (2, 1)):
        previous = None
        for col in range(width):
            module = plan.add(Block(col, row, text=next(names)))
            plan.link(*rng.sample((module, bus), 2)).two_way = rng.random() < 0.5
            if previous and rng.random() < 0.25:
                plan.link(previous, module)
            if rng.random() < 0.35:
                outer = plan.add(Block(col, row + outwards, text=next(names)))
                plan.link(*rng.sample((module, outer), 2)).two_way = rng.random() < 0.4
            previous = module
    for _ in range(rng.randint(0, 2)):
        plan.link(*rng.sample(plan.blocks[1:], 2))
    return plan


def network(rng: Random, count: int) -> Plan:
    """Exactly `count` arbitrary blocks, wired mostly to their neighbours."""
    plan, kit = Plan("network", "System architecture"), Kit(rng)
    rows = max(1, round(math.sqrt(count) * rng.uniform(0.55, 1.0)))
    cols = math.ceil(count * rng.uniform(1.05, 1.5) / rows)
    cells = sorted(rng.sample([(col, row) for col in range(1, cols + 1) for row in range(rows)], count))
    symbols, taken = rng.choice((0.0, 0.3, 0.6, 0.8)), set(cells)
    roles = [role for role in PARTS if role not in ("Antenna", "Switch")] + ["Sum"] * 12 + ["Mixer"] * 3
    for col, row in cells:
        if rng.random() >= symbols:
            block = Block(col, row, text=rng.choice(FORMULAS if rng.random() < symbols else MODULES))
            if row + 1 < rows and (col, row + 1) not in taken and rng.random() < 0.4:
                block.rows = 2
            elif rng.random() < 0.06:
                block.shape = "ellipse"
        elif rng.random() < 0.2:
            block = kit.gain(f"$k_{{{rng.randint(1, 9)}}}", col, row)
        else:
            block = kit.part(rng.choice(roles) if rng.random() < 0.96 else "Switch", col, row)
        plan.add(block)
    _wire_neighbours(plan, rng)
    for row in range(rows):
        line = [block for block in plan.components if block.row == row]
        if line and rng.random() < 0.5:
            entry = plan.terminal(0, row, rng.choice(SIGNALS))
            for target in dict.fromkeys([line[0], *rng.sample(plan.components[:4], rng.randint(0, 1))]):
                plan.link(entry, target)
        if line and rng.random() < 0.5:
            plan.link(line[-1], plan.terminal(cols + 1, row, rng.choice(SIGNALS)))
    return plan


def _wire_neighbours(plan: Plan, rng: Random) -> None:
    blocks, pairs = plan.components, set()
    two_way, extra = rng.choice((0, 0, 0, 0.25)), rng.uniform(0.15, 0.6)

    def nearby(block: Block, others: list[Block], spread: float) -> Block:
        def distance(other: Block) -> float:
            return abs(other.col - block.col) + 1.4 * abs(other.row - block.row) + rng.random() * spread

        return min(others, key=distance)

    def join(source: Block, target: Block) -> None:
        if (source, target) in pairs or (target, source) in pairs:
            return
        pairs.add((source, target))
        plain = source.shape == target.shape == "rect"
        if plain and source.row == target.row and target.col == source.col + 1 and rng.random() < 0.12:
            plan.link(source, target, lane=-1)
            plan.link(*rng.sample((source, target), 2), lane=1)
        else:
            sign = rng.choice(("", "+", "−")) if target.role == "Sum" else ""
            plan.link(source, target, sign=sign).two_way = plain and rng.random() < two_way

    for index, block in enumerate(blocks[1:], 1):
        source = nearby(block, blocks[max(0, index - 40) : index], 1.0)
        join(*((block, source) if rng.random() < 0.15 else (source, block)))
    driving = {link.source for link in plan.links}
    for index, block in enumerate(blocks):
        others = [other for other in blocks[max(0, index - 40) : index + 40] if other is not block]
        if block not in driving or rng.random() < extra:
            join(block, nearby(block, others, 5.0))
        if block.role in ("Sum", "Mixer"):
            join(nearby(block, others, 4.0), block)
