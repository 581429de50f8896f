from ..runtime.offline import disable_telemetry

disable_telemetry()
