"""Calculations in the paper's seven domains, on the numbers that a diagram shows."""

from collections.abc import Callable, Iterator
from random import Random

from .problem import Exercise, Say

Facts = dict[str, int]


def domain_problems(family: str, facts: Facts, say: Say, rng: Random) -> list[Exercise]:
    return list(_DOMAINS[family](facts, say, rng)) if facts else []


def _control(facts: Facts, say: Say, rng: Random) -> Iterator[Exercise]:
    if "pole" not in facts:
        return
    gain, pole, sensor = facts["gain"], facts["pole"], facts["sensor"]
    closed = pole + gain * sensor
    yield Exercise(
        say("The closed loop has its pole at s = -p. What is p?", "闭环极点位于 s = -p，p 是多少？"),
        [
            say("The characteristic equation is ", "特征方程为 ")
            + f"1 + GH = 0: s + {pole} + {gain}×{sensor} = 0",
            f"p = {pole} + {gain * sensor} = {closed}",
        ],
        closed,
        [abs(pole - gain * sensor), pole + gain, closed + sensor],
        say(
            f"A loop has the forward path G = {gain}/(s+{pole}) and negative feedback H = {sensor}.",
            f"某负反馈系统的前向通路 G = {gain}/(s+{pole})，反馈通路 H = {sensor}。",
        ),
    )


def _power(facts: Facts, say: Say, rng: Random) -> Iterator[Exercise]:
    supply, output, load = facts["supply"], facts["output"], rng.choice((1, 2, 4, 10))
    boosts = output > supply
    duty = 100 * (1 - supply / output if boosts else output / supply)
    given = say(
        f"An ideal {'boost' if boosts else 'buck'} converter turns {supply} V into {output} V.",
        f"理想{'升压' if boosts else '降压'}变换器的输入为 {supply} V，输出为 {output} V。",
    )
    formula = f"1 - Vin/Vout = 1 - {supply}/{output}" if boosts else f"Vout/Vin = {output}/{supply}"
    yield Exercise(
        say(
            "In continuous conduction, what is the duty cycle, in percent?",
            "连续导通模式下，占空比是百分之多少？",
        ),
        [say("The inductor's volt-seconds balance.", "电感满足伏秒平衡。"), f"D = {formula} = {duty:g}%"],
        duty,
        [100 - duty, duty / 2, (100 + duty) / 2, 100],
        given,
    )
    current = load * output / supply
    yield Exercise(
        say(
            f"With no losses and a load of {load} A, what is the mean input current, in A?",
            f"忽略损耗，负载电流为 {load} A 时，平均输入电流是多少 A？",
        ),
        [
            say("Power in equals power out.", "输入功率等于输出功率。"),
            f"Iin = {output}×{load}/{supply} = {current:g} A",
        ],
        current,
        [load * supply / output, load, 2 * current],
        given,
    )


def _rf(facts: Facts, say: Say, rng: Random) -> Iterator[Exercise]:
    carrier, local = facts["carrier"], facts["oscillator"]
    offset = carrier - local
    given = say(
        f"A receiver mixes a signal at {carrier} MHz with a local oscillator at {local} MHz.",
        f"接收机将 {carrier} MHz 的信号与 {local} MHz 的本振混频。",
    )
    step = (
        say("The low-pass filter keeps the difference: ", "低通滤波器保留差频：")
        + f"{carrier} - {local} = {offset} MHz"
    )
    yield Exercise(
        say(
            "At what frequency is the signal after low-pass filtering, in MHz?",
            "低通滤波后信号的频率是多少 MHz？",
        ),
        [say("A mixer gives the sum and the difference.", "混频器产生和频与差频。"), step],
        offset,
        [carrier + local, 2 * offset, offset / 2],
        given,
    )
    yield Exercise(
        say("What is the image frequency, in MHz?", "镜像频率是多少 MHz？"),
        [
            step,
            say("The image lies as far below the oscillator: ", "镜像位于本振另一侧：")
            + f"{local} - {offset} = {local - offset} MHz",
        ],
        local - offset,
        [carrier + offset, local - 2 * offset, offset],
        given,
    )


def _pll(facts: Facts, say: Say, rng: Random) -> Iterator[Exercise]:
    reference, before, ratio, after = (facts[key] for key in ("reference", "before", "feedback", "after"))
    compared, vco = reference / before, reference / before * ratio
    given = say(
        f"A PLL has a {reference} MHz reference. It divides by {before} before the phase detector, "
        f"by {ratio} in the feedback path, and by {after} at the output.",
        f"锁相环的参考频率为 {reference} MHz，参考分频比为 {before}，"
        f"反馈总分频比为 {ratio}，输出分频比为 {after}。",
    )
    lock = say("In lock, both inputs of the detector run at ", "锁定时鉴相器两路输入的频率均为 ")
    steps = [f"{lock}{reference}/{before} = {compared:g} MHz", f"f_osc = {compared:g}×{ratio} = {vco:g} MHz"]
    yield Exercise(
        say("In lock, what is f_out, in MHz?", "锁定后 f_out 是多少 MHz？"),
        [*steps, f"f_out = {vco:g}/{after} = {vco / after:g} MHz"],
        vco / after,
        [vco, reference * ratio / after, vco / after / 2, 2 * vco / after, reference],
        given,
    )
    yield Exercise(
        say("In lock, how fast does the oscillator run, in MHz?", "锁定后振荡器的频率是多少 MHz？"),
        steps,
        vco,
        [vco / after, reference * ratio, 2 * vco, vco / 2, reference],
        given,
    )


def _conversion(facts: Facts, say: Say, rng: Random) -> Iterator[Exercise]:
    if bits := facts.get("bits"):
        given = say(f"A SAR ADC has a DAC of {bits} bits.", f"逐次逼近型 ADC 内含 {bits} 位 DAC。")
        yield Exercise(
            say("How many different codes can it give?", "它能输出多少种不同的码？"),
            [
                say("Each bit doubles the number of codes: ", "每增加一位，码数加倍：")
                + f"2^{bits} = {2**bits}"
            ],
            2**bits,
            [2**bits - 1, 2 ** (bits + 1), 2 * bits],
            given,
        )
        ratio = round(6.02 * bits + 1.76, 2)
        yield Exercise(
            say(
                "What is its ideal SNR for a full-scale sine, in dB to two decimals?",
                "满量程正弦输入时，理想信噪比是多少 dB（保留两位小数）？",
            ),
            ["SNR = 6.02N + 1.76 dB", f"6.02×{bits} + 1.76 = {ratio:g} dB"],
            ratio,
            [6.02 * bits, ratio + 6.02, rng.choice((ratio - 6.02, ratio + 3.01))],
            given,
        )
        return
    order = facts["order"]
    given = say(
        f"The loop of a sigma-delta modulator has {order} integrator(s).",
        f"ΣΔ 调制器的环路中有 {order} 个积分器。",
    )
    step = say("Each integrator adds one order: ", "每个积分器贡献一阶：") + f"L = {order}"
    yield Exercise(
        say(
            "Ideally, by how many whole dB does the SQNR rise when the oversampling ratio doubles?",
            "理想情况下，过采样率加倍时 SQNR 提高多少 dB（取整数）？",
        ),
        [
            step,
            say("In-band noise falls as OSR^(2L+1): ", "带内噪声按 OSR^(2L+1) 下降：")
            + f"3×(2×{order}+1) = {6 * order + 3} dB",
        ],
        6 * order + 3,
        [6 * order, 6 * order + 9, rng.choice((3, 6 * order + 6))],
        given,
    )
    yield Exercise(
        say(
            "How steeply does the shaped noise rise, in dB a decade?",
            "整形后的量化噪声每十倍频程上升多少 dB？",
        ),
        [
            step,
            say("Each order gives 20 dB a decade: ", "每阶对应 20 dB/十倍频程：")
            + f"20×{order} = {20 * order}",
        ],
        20 * order,
        [6 * order, 20 * order + 20, rng.choice((10 * order, 40 * order))],
        given,
    )


def _dsp(facts: Facts, say: Say, rng: Random) -> Iterator[Exercise]:
    if taps := facts.get("taps"):
        weights = [facts[f"weight{index}"] for index in range(taps)]
        total = sum(weights)
        yield Exercise(
            say("What is the filter's gain at DC?", "该滤波器的直流增益是多少？"),
            [
                say("At DC every delay passes its input.", "直流时各延迟单元的增益为 1。"),
                f"H(1) = {' + '.join(map(str, weights))} = {total}",
            ],
            total,
            [total - weights[-1], total + weights[0]],
            say(f"An FIR filter has the coefficients {weights}.", f"FIR 滤波器的系数为 {weights}。"),
        )
    elif bands := facts.get("bands"):
        rate = facts["rate"]
        yield Exercise(
            say(
                "What is one band's sample rate just after its downsampler, in kHz?",
                "每个子带抽取后的采样率是多少 kHz？",
            ),
            [
                say("Filtering keeps the rate.", "滤波不改变采样率。"),
                f"{rate}/{bands} = {rate / bands:g} kHz",
            ],
            rate / bands,
            [rate * bands, rate / bands / 2, rate],
            say(
                f"A filter bank takes samples at {rate} kHz and downsamples each band by {bands}.",
                f"滤波器组的输入采样率为 {rate} kHz，每个子带做 {bands} 倍抽取。",
            ),
        )
    else:
        rate, up, down = facts["rate"], facts["up"], facts["down"]
        yield Exercise(
            say("What is the output's sample rate, in kHz?", "输出采样率是多少 kHz？"),
            [
                say("After upsampling: ", "内插后：") + f"{rate}×{up} = {rate * up} kHz",
                say("After downsampling: ", "抽取后：") + f"{rate * up}/{down} = {rate * up / down:g} kHz",
            ],
            rate * up / down,
            [rate * down / up, rate / down, rng.choice((rate * up, rate * up / down / 2))],
            say(
                f"Samples at {rate} kHz are upsampled by {up}, filtered, and downsampled by {down}.",
                f"{rate} kHz 的序列先做 {up} 倍内插，滤波后再做 {down} 倍抽取。",
            ),
        )


def _decoding(facts: Facts, say: Say, rng: Random) -> Iterator[Exercise]:
    taps, bits, baud = facts["feedback_taps"], facts["symbol_bits"], facts["baud"]
    levels = 2**bits
    given = say(
        f"A receiver for PAM-{levels} at {baud} GBd feeds its decisions back through {taps} delayed tap(s).",
        f"某 {baud} GBd 的 PAM-{levels} 接收机通过 {taps} 个延迟抽头反馈判决结果。",
    )
    yield Exercise(
        say("What is the bit rate before decoding, in Gb/s?", "译码前的比特率是多少 Gb/s？"),
        [
            say("Bits in a symbol: ", "每个符号的比特数：") + f"log2({levels}) = {bits}",
            f"{baud}×{bits} = {baud * bits} Gb/s",
        ],
        baud * bits,
        [baud * levels, baud * bits / 2, baud * (bits + 1)],
        given,
    )
    yield Exercise(
        say("How many thresholds does the decision need?", "判决器需要几个判决门限？"),
        [
            say("One lies between each two levels: ", "相邻电平之间各有一个门限：")
            + f"{levels} - 1 = {levels - 1}"
        ],
        levels - 1,
        [levels, bits],
        given,
    )
    yield Exercise(
        say("How many post-cursor ISI terms can the feedback cancel?", "反馈最多能消除几个后标码间干扰？"),
        [
            say("Each tap subtracts the echo of one past symbol: ", "每个抽头消除一个先前符号的干扰：")
            + str(taps)
        ],
        taps,
        given=given,
    )


_DOMAINS: dict[str, Callable[[Facts, Say, Random], Iterator[Exercise]]] = {
    "control": _control,
    "power": _power,
    "rf": _rf,
    "pll": _pll,
    "conversion": _conversion,
    "dsp": _dsp,
    "decoding": _decoding,
}
