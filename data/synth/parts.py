"""The parts that systems are built from, and the ways in which papers draw each."""

from random import Random

from .plan import Block

# Each way is "shape|text|icon|caption", with empty fields left off the end. See text.py for the markup.
PARTS: dict[str, tuple[str, ...]] = {
    "Sum": ("circle||plus", "circle||plus", "circle||sigma", "circle||quarters", "circle"),
    "Mixer": ("circle||cross", "circle||cross", "circle||cross|Mixer", "circle||times", "rect|Mixer"),
    "Multiplier": ("circle||cross", "circle||times", "rect||times", "rect|Multiplier"),
    "Amplifier": ("triangle", "triangle|A", "triangle|||VGA", "triangle|||Amp", "triangle|PGA", "rect|AGC"),
    "Buffer": ("triangle", "triangle|||Buffer", "triangle|BUF", "rect|Output\nBuffer"),
    "LNA": ("triangle|LNA", "triangle|||LNA", "rect|LNA"),
    "PA": ("triangle|PA", "triangle|||PA", "rect|Power\nAmplifier"),
    "Antenna": ("antenna", "antenna", "antenna|||Antenna"),
    "Switch": ("switch", "switch|||S/H", "rect||switch", "rect||switch|Sampler"),
    "LPF": ("rect|LPF", "rect||lowpass", "rect||lowpass|LPF", "rect|Low-Pass\nFilter", "rect||slope|LPF"),
    "BPF": ("rect|BPF", "rect||bandpass", "rect||bandpass|BPF", "rect|SAW\nFilter"),
    "Oscillator": ("circle||sine", "circle||sine|LO", "rect|LO", "rect|Local\nOscillator", "rect|PLL"),
    "VCO": ("rect|VCO", "circle||sine|VCO", "circle|VCO", "rect|DCO", "rect|Voltage\nControlled\nOscillator"),
    "PFD": ("rect|PFD", "rect|Phase\nDetector", "rect|PD", "rect|Phase\nFrequency\nDetector"),
    "Charge Pump": ("rect|CP", "rect|Charge\nPump"),
    "Loop Filter": ("rect|Loop\nFilter", "rect|LF", "rect||rc|Loop Filter", "rect|$F(s)||Loop Filter"),
    "Modulator": ("rect|ΣΔ\nModulator", "rect|DSM", "rect|MASH\n1-1-1"),
    "ADC": ("adc|ADC", "adc|ADC", "rect|ADC", "rect|A/D", "adc|A/D"),
    "DAC": ("dac|DAC", "dac|DAC", "rect|DAC", "rect|D/A", "dac|D/A"),
    "Quantizer": ("rect||stairs", "rect||step", "rect||stairs|Quantizer", "rect|Q", "adc||stairs", "adc|ADC"),
    "Comparator": ("triangle||step", "triangle|||Comparator", "triangle|CMP", "rect|Comparator"),
    "Integrator": ("rect|$1//s", "rect|∫", "rect|$z^{-1}//1−z^{-1}", "rect|$1//z−1", "triangle|∫"),
    "Sample and Hold": ("rect|S/H", "rect|T/H", "rect|Sample\n& Hold", "rect||switch|S/H"),
    "SAR Logic": ("rect|SAR\nLogic", "rect|Successive\nApproximation\nRegister"),
    "Delay": ("rect|$z^{-1}", "rect|$z^{-1}", "rect|D", "rect|$T", "rect|Delay"),
    "Limiter": ("rect||saturation", "rect||saturation|Limiter", "rect|Limiter"),
    "Controller": ("rect|PI", "rect|PID", "rect|Compensator", "rect|$K_{p}+K_{i}/s||PI"),
    "PWM": ("rect|PWM", "rect|DPWM", "rect||ramp|PWM", "rect|PWM\nModulator"),
    "Gate Driver": ("rect|Gate\nDriver", "triangle|||Driver", "rect|Driver"),
    "Slicer": ("rect|Slicer", "rect||step|Slicer", "rect|Decision\nDevice"),
    "Equalizer": ("rect|FFE", "rect|CTLE", "triangle|||CTLE", "rect|Linear\nEqualizer"),
    "Decoder": ("rect|Viterbi\nDecoder", "rect|LDPC\nDecoder", "rect|FEC\nDecoder"),
    "Interleaver": ("rect|Interleaver", "rect|Π||Interleaver"),
    "DSP": ("rect|DSP", "rect|Digital\nBaseband", "rect|Modem"),
    "Mux": ("mux|MUX", "mux", "mux|||MUX"),
}

MODULES = (
    *("CPU", "DMA", "SRAM", "ROM", "UART", "SPI", "I2C", "GPIO", "Timer", "USB", "FIFO", "ALU", "FFT", "FSM"),
    *("Cache", "Flash", "Encoder", "Counter", "Latch", "Register", "Arbiter", "Bandgap", "LDO", "TDC", "DFF"),
    *("Control\nLogic", "Memory\nController", "Clock\nGenerator", "Register\nFile", "Power\nManagement"),
    *("Lock\nDetector", "Calibration", "Lookup\nTable", "Serial\nInterface", "Error\nCorrection", "Sensor"),
    *("Channel\nEstimation", "Timing\nRecovery", "Phase\nAccumulator", "Digital\nSignal\nProcessor"),
)
FORMULAS = (
    *("$H(z)", "$G(s)", "$K//s+a", "$1//1+sT", "$1−z^{-1}", "$K_{v}//s", "$e^{-sT}", "$ω_{n}//s^{2}+2ζs+1"),
    *("$h[n]", "$1//Js+b", "$1//Ls+R", "$d//dt", "$|x|^{2}", "$2^{-k}", "$1//N"),
)
SIGNALS = (
    *("$e(t)", "$u[n]", "$V_{ctrl}", "$x_{1}", "$y_{2}[k]", "$f_{s}", "$φ_{e}", "$i_{q}", "$ω_{r}", "$v_{d}"),
    *("CLK", "EN", "Data", "Reset", "SEL", "Sync", "Addr", "V_{ref}", "D[7:0]", "Dither", "Bias"),
)
NOTES = ("On-chip", "Off-chip", "Analog", "Digital", "Stage 1", "65 nm", "−3 dB", "(optional)", "• • •")


class Kit:
    """The parts of one diagram. Its author draws a part the same way each time."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._ways: dict[str, str] = {}
        self._gain_shape = rng.choice(("triangle", "triangle", "triangle", "rect", "rect", "circle"))

    def part(self, role: str, col: int, row: int) -> Block:
        way = self._ways.setdefault(role, self._rng.choice(PARTS[role]))
        shape, text, icon, caption = [*way.split("|"), "", "", ""][:4]
        return Block(col, row, shape, text, icon, caption, role)

    def gain(self, text: str, col: int, row: int) -> Block:
        return Block(col, row, self._gain_shape, text, role="Gain")
