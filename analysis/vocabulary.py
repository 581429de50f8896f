"""The words of the questions that can be computed, in English and Chinese, by what they mean."""

import re

# English and Chinese, as regular expressions. The words that mean "" change nothing.
_WORDS: dict[str, tuple[str, str]] = {
    "count": (r"how many|numbers? of|count", "多少|几|_{2,} ?[个条]|[个总]数|数[量目]"),
    "which": (r"which|what|name|identify|list|where", "哪[个些一里]?项?|什么|谁|何[处种]"),
    "whether": (r"whether|yes or no", "是否|是不是|有没有|有无|吗"),
    "component": (r"components?|elements?|modules?|parts?", "(?:功能)?模块|组件|[元部器]件|单元"),
    "block": (r"(?:transfer[- ]function )?blocks?|boxes", "方[框块]|环节"),
    "sum": (
        r"(?:summing|summation|sum) (?:junction|point|node|block|element)s?|sums?|adders?|summers?",
        "(?:求和|相加|加法|比较|综合)(?:节?点|器|环节)",
    ),
    "product": (r"multipliers?|mixers?", "乘法器|混频器"),
    "triangle": (r"gain triangles?|triangles?|triangular gains?", "三角形(?:增益)?"),
    "integrator": (r"integrators?|integrat(?:or|ing|ion) blocks?", "积分(?:器|环节)"),
    "delay": (
        r"(?:unit )?delay (?:element|block|unit)s?|(?:unit )?delays?",
        "(?:单位)?延[迟时](?:单元|器|环节)",
    ),
    "wire": (r"(?:directed )?(?:connections|edges)|wires", "连接?线|有向边|连接关系"),
    "loop": (
        r"(?:individual |distinct |separate )?(?:feedback |closed |control )?loops?|cycles?",
        "(?:单独|独立)?(?:反馈)?(?:回路|环路)|反馈环",
    ),
    "feedback": (r"feedback|fed back", "反馈(?:方式)?"),
    "return": (r"(?:feedback|return) (?:path|branch)", "反馈(?:通[路道]|支路|路径)"),
    "path": (r"forward[- ]paths?", "前向(?:通[路道]|路径)"),
    "outer": (r"outer(?:most)?|main|major", "主|最?外层?"),
    "inner": (r"inner(?:most)?|minor", "最?内层?|局部"),
    "negative": (r"negative|minus", "负"),
    "positive": (r"positive|plus", "正"),
    "polarity": (r"polarity|sign|kind", "极性|符号"),
    "input": (r"inputs?(?: signals?| ports?)?", "输入(?:端口?|信号|量)?"),
    "output": (r"outputs?(?: signals?| ports?)?", "输出(?:端口?|信号|量)?"),
    "drives": (
        r"(?:feeds?|feeding|drives?|driving|go(?:es)?|leads?|flows?|sent|fed)(?: directly)? (?:in)?to"
        r"|feeds?|feeding"
        r"|drives?|driving|go(?:es)?|sends?|precedes?"
        r"|(?:comes? )?(?:immediately |directly |right )?before|upstream of",
        "驱动|馈[入送给]|[送传流][入到给往至向]|传递[到给]|进入|输[入出][到给至]|作用[于到]|[连接]接?[到至向]",
    ),
    "driven": (
        r"(?:fed|driven)(?: directly)? (?:by|from)|receives?|receiving|gets?|takes?|comes?(?: directly)? from"
        r"|follows?"
        r"|(?:comes? )?(?:immediately |directly |right )?after|downstream of",
        "来自于?|来源于?|接收",
    ),
    "connects": (r"connect(?:s|ed)?(?: directly)?(?: to)?", "连接|相连"),
    "agent": (r"(?!)", "由|被"),
    "next": (r"successors?|next|downstream", "下一级|后一?级|之?后面?|下游"),
    "previous": (r"predecessors?|previous|upstream", "上一级|前一?级|之?前面?|上游"),
    "between": (
        r"lie between|on the shortest signal path from the first to the second",
        "最短信号通路中间经过",
    ),
    "from": (r"from", "从"),
    "to": (r"to", "到|至"),
    "over": (r"/|over|with respect to", "/|对"),
    "closed": (r"closed[- ]loop|overall|equivalent", "闭环|等效"),
    "open": (r"open[- ]loop", "开环"),
    "transfer": (r"(?:pulse )?transfer[- ]functions?|system function", "(?:脉冲)?传[递输]函数|传函|系统函数"),
    "gain": (r"gains?", "增益"),
    "characteristic": (r"characteristic (?:equation|polynomial)", "特征(?:方程式?|多项式)"),
    "order": (r"order", "阶[数次]?"),
    "pole": (r"poles?", "极点|特征根"),
    "zero": (r"zeros|zeroes|zero(?= of| is| at|\?)", "零点"),
    "stable": (r"(?:bibo |asymptotically )?stable", "稳定"),
    "unstable": (r"unstable|not stable", "不稳定"),
    "marginal": (r"(?:marginally|critically) stable", "临界稳定"),
    "stability": (r"stability", "稳定性"),
    "dc": (r"(?:dc|static|steady[- ]state|zero[- ]frequency) gain", "(?:直流|静态|稳态)增益"),
    "error": (r"steady[- ]state (?:tracking )?error(?: e_?\(?ss\)?)?", r"稳态误差(?: ?e_?\(?ss\)?)?"),
    "final": (r"(?:steady[- ]state|final) (?:value|output)", "稳态(?:值|输出)|终值"),
    "step": (r"(?:unit[- ])?step(?: function)?", "(?:单位)?阶跃(?:信号|函数)?"),
    "ramp": (r"(?:unit[- ])?ramp(?: function)?", "(?:单位)?斜坡(?:信号|函数)?"),
    "type": (r"type(?: number)?", "型别|类型|型"),
    "damping": (r"damping (?:ratio|factor)(?: ζ| zeta)?", "阻尼(?:比|系数)(?: ?[ζξ])?"),
    "natural": (
        r"(?:undamped )?natural frequency(?: ω_?\(?n\)?)?",
        r"(?:无阻尼)?(?:自然|固有)(?:振荡)?角?频率(?: ?ω_?\(?n\)?)?",
    ),
    "with sums": (
        r"(?:including|counting) (?:the )?summing (?:junction|point)s?",
        "包[括含](?:求和|相加|比较)节?点",
    ),
    "without sums": (
        r"(?:excluding|not counting) (?:the )?summing (?:junction|point)s?",
        "不(?:包[括含]|含|计)(?:求和|相加|比较)节?点",
    ),
    "": (
        r"(?:block |system |control )?diagram|figure|picture|image|look at"
        r"|shown|above|below|given|the|this|that|an?"
        r"|is|are|be|does|do|has|have|there|it|its|'s|of|in|for|at|as|and|or|with|when|if|let|then"
        r"|directly|immediately"
        r"|(?:feedback )?(?:control )?system|filter|total|altogether|all|contains?|appears?"
        r"|used?s?|present|find|give"
        r"|determine|compute|calculate|derive|state|please|answer|only|number only"
        r"|value|expression|equals?|located|lies?"
        r"|following|correct|signal|response|applied"
        r"|due to|subject(?:ed)? to|assum(?:e|ing)|suppose|rad/s|choose"
        r"|reference|unity(?= feedback)"
        r"|[-,.:;?()\"'“”‘’=]|_{2,}",
        "观察|根据|如|[下上本]?图[中示]?|所示|(?:系统|方|结构)?框图|结构图|(?:控制)?系统|滤波器|该|此|这个?|其|的|地|中|里|在|"
        "[一总]?共|总|有|包含|含有|存在|[个条种处]|是|为|等于|属于|采用|使用|构成|了|直接|请问?|试?求|计算|"
        "判断|确定|写出|"
        "则|当|时|若|设|已知|假设|取|且|和|与|及|或者?|还是|[以下]?下列?|正确|表达式|作用下|响应|信号|只填数值|选?填写?|值|位于|"
        "分别|如何|上|单位(?=负?反馈)|[。、「」]",
    ),
}


def _alternatives(pattern: str) -> list[str]:
    """The parts between the outermost bars, so that each can match on its own and the longest can win."""
    parts = [""]
    depth = 0
    for piece in re.findall(r"\\.|\[[^]]*]|.", pattern):
        depth += (piece == "(") - (piece == ")")
        if piece == "|" and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


_WORD_END = r"(?:(?<![A-Za-z])|(?![A-Za-z]))"
PATTERNS = [
    (meaning, re.compile(f"(?:{words}){_WORD_END}", re.IGNORECASE))
    for meaning, languages in _WORDS.items()
    for pattern in languages
    for words in _alternatives(pattern)
]
