"""Analogue and mixed-signal systems, as textbooks and papers lay them out."""

from random import Random

from .parts import Kit
from .plan import Block, Plan


def pll(rng: Random) -> Plan:
    plan, kit = Plan("pll", "Phase-locked loop"), Kit(rng)
    reference, before, ratio = rng.choice((10, 20, 24, 40, 48, 100)), 1, rng.choice((8, 16, 20, 32, 50, 64))
    source = plan.terminal(0, 0, f"f_{{ref}}\n{reference} MHz")
    if rng.random() < 0.3:
        before = 2
        plan.link(source, source := plan.add(Block(1, 0, text="÷2", role="Divider")))
    detector, pump = plan.add(kit.part("PFD", 2, 0)), plan.add(kit.part("Charge Pump", 3, 0))
    loop_filter, vco = plan.add(kit.part("Loop Filter", 4, 0)), plan.add(kit.part("VCO", 5, 0))
    plan.link(source, detector)
    if rng.random() < 0.6:
        plan.link(detector, pump, label="UP", lane=-1)
        plan.link(detector, pump, label="DN", lane=1)
    else:
        plan.link(detector, pump)
    plan.link(pump, loop_filter)
    plan.link(loop_filter, vco, label=rng.choice(("", "V_{ctrl}")))
    after, prescaler = rng.choice((1, 1, 2, 4)), rng.choice((1, 1, 2, 4))
    forward, back = [vco], [vco]
    if after > 1:
        forward.append(plan.add(Block(6, 0, text=f"÷{after}", role="Divider")))
    if rng.random() < 0.4:
        forward.append(plan.add(kit.part("Buffer", 7, 0)))
    plan.chain(*forward, plan.terminal(8, 0, "f_{out}"))
    if prescaler > 1:
        back.append(plan.add(Block(5, 1, text=f"÷{prescaler}", caption="Prescaler", role="Divider")))
    text = rng.choice((f"÷{ratio}", f"Divider\n÷{ratio}", f"1//{ratio}"))
    divider = plan.add(Block(rng.choice((3, 4)), 1, text=text, role="Divider"))
    plan.chain(*back, divider, detector)
    if fractional := rng.random() < 0.3:
        modulator = plan.add(kit.part("Modulator", divider.col, 2))
        plan.chain(plan.terminal(divider.col - 1, 2, "FCW"), modulator, divider)
        if rng.random() < 0.5:
            plan.link(divider, modulator)
    if rng.random() < 0.3:
        monitor = plan.add(Block(3, -1, text=rng.choice(("Lock\nDetector", "AFC", "Frequency\nCounter"))))
        plan.link(source, monitor)
        plan.link(divider, monitor)
        plan.link(monitor, plan.terminal(4, -1, "Lock") if monitor.text.startswith("Lock") else vco)
    if not fractional:  # There the word FCW, which the picture does not give, sets the frequency.
        plan.facts = {"reference": reference, "before": before, "feedback": ratio * prescaler, "after": after}
    return plan


def sigma_delta(rng: Random) -> Plan:
    plan, kit = Plan("conversion", "Sigma-delta modulator"), Kit(rng)
    order = rng.choice((1, 2, 2, 3, 3, 4))
    scaled, weighted, feedforward = rng.random() < 0.4, rng.random() < 0.6, order > 1 and rng.random() < 0.4
    path, sums, integrators = [plan.terminal(0, 0, rng.choice(("$X(z)", "V_{in}", "$u[n]")))], [], []
    for stage in range(order):
        if stage == 0 or not feedforward:
            sums.append(plan.add(kit.part("Sum", 3 * stage + 1, 0)))
            path.append(sums[-1])
        if scaled:
            path.append(plan.add(kit.gain(f"$c_{{{stage + 1}}}", 3 * stage + 2, 0)))
        integrators.append(plan.add(kit.part("Integrator", 3 * stage + 3, 0)))
        path.append(integrators[-1])
    end = 3 * order + 1
    if feedforward:
        path.append(plan.add(kit.part("Sum", end, 0)))
        for stage, tap in enumerate(integrators[:-1]):
            weight = plan.add(kit.gain(f"$b_{{{stage + 1}}}", end - 1, stage + 1 - order))
            plan.chain(tap, weight, path[-1])
    quantizer = plan.add(kit.part("Quantizer", end + 1, 0))
    plan.chain(*path, quantizer, plan.terminal(end + 2, 0, rng.choice(("$Y(z)", "D_{out}", "$v[n]"))))
    feedback = quantizer
    if rng.random() < 0.75:
        plan.link(quantizer, feedback := plan.add(kit.part("DAC", end - rng.choice((0, 1)), 2)))
    for stage, node in enumerate(sums):
        source = feedback
        if weighted:
            plan.link(feedback, source := plan.add(kit.gain(f"$a_{{{stage + 1}}}", node.col, 1)))
        plan.link(source, node, sign="−")
    if len(sums) > 1 and rng.random() < 0.35:
        resonator = plan.add(kit.gain("$g", integrators[-2].col, -1))
        plan.link(integrators[-1], resonator)
        plan.link(resonator, sums[-2], sign="−")
    else:  # A resonator moves the noise's zeros away from DC, where the textbook formulas put them.
        plan.facts = {"order": order}
    return plan


def sar_adc(rng: Random) -> Plan:
    plan, kit = Plan("conversion", "Successive-approximation ADC"), Kit(rng)
    bits = rng.choice((6, 8, 10, 12, 14))
    roles = ["Buffer"] * rng.randint(0, 1) + ["Sample and Hold", "Sum", "Comparator", "SAR Logic"]
    path = [plan.add(kit.part(role, col, 0)) for col, role in enumerate(roles, 1)]
    logic = path[-1]
    dac = plan.add(Block(logic.col - 1, 1, rng.choice(("dac", "rect")), f"{bits}-bit\nDAC", role="DAC"))
    plan.chain(plan.terminal(0, 0, "V_{in}"), *path, plan.terminal(logic.col + 1, 0, "D_{out}"))
    plan.link(logic, dac)
    plan.link(dac, path[-3], sign="−")
    plan.link(plan.terminal(dac.col, 2, "V_{ref}"), dac)
    if rng.random() < 0.6:
        clock = plan.add(Block(logic.col - 1, -1, text=rng.choice(("Timing", "Clock\nGenerator"))))
        for target in (path[-2], logic, path[-4]):
            plan.link(clock, target)
    plan.facts = {"bits": bits}
    return plan


def radio(rng: Random) -> Plan:
    """A quadrature receiver, or the transmitter that is its mirror image."""
    receives = rng.random() < 0.7
    plan, kit = Plan("rf", "I/Q receiver" if receives else "I/Q transmitter"), Kit(rng)
    carrier, offset = rng.choice((433, 868, 915, 1575, 2400)), rng.choice((2, 4, 10, 20, 70))
    front = ["Antenna", *["BPF"] * rng.randint(0, 1), *(["LNA"] if receives else ["PA", "Sum"])]
    arm = ["Mixer", "LPF", *["Amplifier"] * rng.randint(0, 1), "ADC" if receives else "DAC"]
    head = [plan.add(kit.part(role, col, 0 if col else -1)) for col, role in enumerate(front)]
    head[0].caption = f"{carrier} MHz"
    start, end = len(front), len(front) + len(arm)
    paths, mixers, baseband = [head], [], None
    if rng.random() < 0.6:
        baseband = plan.add(kit.part("DSP", end, -1))
        baseband.rows = 3
    for row, channel in ((-1, "I"), (1, "Q")):
        blocks = [plan.add(kit.part(role, col, row)) for col, role in enumerate(arm, start)]
        mixers.append(blocks[0])
        paths.append([head[-1], *blocks, baseband or plan.terminal(end, row, channel)])
    for path in paths:
        plan.chain(*(path if receives else reversed(path)))
    shifter = plan.add(Block(start, 0, text=rng.choice(("0°\n90°", "90°", "π/2"))))
    oscillator = plan.add(Block(start + 1, 0, text=f"LO\n{carrier - offset} MHz", role="Oscillator"))
    plan.chain(oscillator, shifter, mixers[1])
    plan.link(shifter if "\n" in shifter.text else oscillator, mixers[0])
    plan.facts = {"carrier": carrier, "oscillator": carrier - offset} if receives else {}
    return plan


def converter(rng: Random) -> Plan:
    plan, kit = Plan("power", "Regulated DC-DC converter"), Kit(rng)
    boosts, low, step = rng.random() < 0.5, rng.choice((3, 5, 6, 12)), rng.choice((2, 4, 5))
    supply, output = (low, low * step) if boosts else (low * step, low)
    inner_loop = rng.random() < 0.5
    roles = ["Sum", "Controller", *["Limiter"] * rng.randint(0, 1), *["Sum", "Controller"] * inner_loop]
    roles += ["PWM", *["Gate Driver"] * rng.randint(0, 1)]
    path = [plan.add(kit.part(role, col, 0)) for col, role in enumerate(roles, 1)]
    end = len(path) + 1
    stage = plan.add(Block(end, 0, text="Boost\nConverter" if boosts else "Buck\nConverter"))
    load = plan.terminal(end + 1, 0, f"V_{{out}}\n{output} V")
    plan.chain(plan.terminal(0, 0, "V_{ref}"), *path, stage, load)
    plan.link(plan.terminal(end, -1, f"V_{{in}} = {supply} V"), stage)
    sums = [block for block in path if block.role == "Sum"]
    for node, row, text in zip(sums, (2, 1), ("Voltage\nSensor", "Current\nSensor"), strict=False):
        sensor = plan.add(Block(rng.randint(node.col + 1, end - 1), row, text=text))
        plan.link(stage, sensor)
        plan.link(sensor, node, sign="−")
    plan.facts = {"supply": supply, "output": output}
    return plan


def single_loop(rng: Random) -> Plan:
    plan, kit = Plan("control", "First-order feedback loop"), Kit(rng)
    drive, top, pole, sensor = rng.randint(2, 5), rng.randint(1, 5), rng.randint(1, 9), rng.randint(2, 4)
    node, amplifier = plan.add(kit.part("Sum", 1, 0)), plan.add(kit.gain(str(drive), 2, 0))
    plant = plan.add(Block(3, 0, text=f"${top}//s+{pole}", gain=f"{top}/(s+{pole})"))
    feedback = plan.add(kit.gain(str(sensor), rng.choice((2, 3)), 1))
    amplifier.gain, feedback.gain = amplifier.text, feedback.text
    plan.chain(plan.terminal(0, 0, "$R(s)"), node, amplifier, plant, plan.terminal(4, 0, "$Y(s)"))
    plan.link(plant, feedback)
    plan.link(feedback, node, sign="−")
    plan.facts = {"linear": 1, "gain": drive * top, "pole": pole, "sensor": sensor}
    return plan


def control_loop(rng: Random) -> Plan:
    """Nested and interlocking loops, in which every block carries its transfer function."""
    plan, kit = Plan("control", "Feedback control system"), Kit(rng)
    numeric = rng.random() < 0.4

    def transfer(letter: str, index: int, col: int, row: int) -> Block:
        if not numeric:
            return plan.add(Block(col, row, text=f"${letter}_{{{index}}}(s)", gain=f"{letter}{index}"))
        top, pole = rng.randint(1, 9), rng.randint(1, 6)
        if letter != "G" or (index > 1 and rng.random() < 0.3):
            block = kit.gain(str(top + 1), col, row)
            block.gain = block.text
            return plan.add(block)
        return plan.add(Block(col, row, text=f"${top}//s+{pole}", gain=f"{top}/(s+{pole})"))

    path, sums, stages = [plan.terminal(0, 0, "$R(s)")], [], []
    for index in range(1, rng.randint(2, 4) + 1):
        if index == 1 or rng.random() < 0.6:
            sums.append(plan.add(kit.part("Sum", len(path), 0)))
            path.append(sums[-1])
        stages.append(transfer("G", index, len(path), 0))
        path.append(stages[-1])
    if rng.random() < 0.35:
        path.append(plan.add(kit.part("Sum", len(path), 0)))
        plan.chain(rng.choice(path[1:-2]), transfer("F", 1, len(path) - 2, -1), path[-1])
    plan.chain(*path, plan.terminal(len(path), 0, "$Y(s)"))
    for index, node in enumerate(sums, 1):
        source = path[-1] if index == 1 else rng.choice([s for s in stages if s.col > node.col])
        if rng.random() < 0.7:
            sensor = transfer("H", index, rng.randint(node.col + 1, source.col), len(sums) - index + 1)
            plan.link(source, sensor)
            source = sensor
        plan.link(source, node, sign="−" if index == 1 or rng.random() < 0.85 else "+")
    plan.facts = {"linear": 1}
    return plan
