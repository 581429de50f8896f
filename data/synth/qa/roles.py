"""Questions about what a block is for."""

from random import Random

from .problem import Exercise, Say

# No purpose here is also true of another role.
PURPOSES = {
    "PFD": ("compares the phases of two clocks", "比较两路时钟的相位"),
    "Charge Pump": ("turns UP and DN pulses into current", "把 UP/DN 脉冲转换为电流"),
    "VCO": ("oscillates at a frequency that its input sets", "产生频率受输入控制的振荡"),
    "Divider": ("divides a clock's frequency by a whole number", "对时钟做整数分频"),
    "LNA": ("amplifies a weak signal while adding little noise", "以低噪声放大微弱信号"),
    "PA": ("delivers the transmitted power to the antenna", "向天线提供发射功率"),
    "Mixer": ("moves a signal to another frequency band", "实现频谱搬移"),
    "BPF": ("passes one band and rejects both sides of it", "只让一个频带通过，抑制其两侧的信号"),
    "DAC": ("turns a digital code into an analogue level", "把数字码转换为模拟量"),
    "Sample and Hold": ("keeps the input steady during a conversion", "在转换期间保持输入不变"),
    "SAR Logic": ("settles the code bit by bit in a binary search", "用二分搜索逐位确定输出码"),
    "PWM": ("turns a control level into a duty cycle", "把控制量转换为占空比"),
    "Gate Driver": ("charges the gates of the power switches", "为功率开关管的栅极充放电"),
    "Equalizer": ("makes up for the channel's loss at high frequencies", "补偿信道的高频损耗"),
    "Decoder": ("corrects errors with the code's redundancy", "利用编码冗余纠正误码"),
    "Interleaver": ("reorders bits to spread bursts of errors", "重排比特以分散突发错误"),
}


def role_problem(name: str, role: str, say: Say, rng: Random) -> Exercise:
    purpose = say(*PURPOSES[role])
    others = rng.sample([other for other in PURPOSES if other != role], 3)
    return Exercise(
        say(f"What does “{name}” do?", f"“{name}”的作用是什么？"),
        [
            say(
                f"By its label and its place in the chain, the block is the {role}.",
                f"由标注及其在链路中的位置可知，该模块是 {role}。",
            ),
            say(f"Such a block {purpose}.", f"这类模块的作用是{purpose}。"),
        ],
        say("It ", "") + purpose,
        [say("It ", "") + say(*PURPOSES[other]) for other in others],
    )
