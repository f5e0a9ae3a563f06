"""How providers and gateways word errors in Chinese. The tiers are those of `errors.py`.

Chinese has no word breaks, so these are kept apart: a search for phrases that all begin with a
Chinese character skips other text quickly, and the English phrases are never tried on Chinese.
"""

from actors.reading.patterns import error_codes as kinds
from actors.reading.patterns.errors import Rule, phrases


def _rule(kind: kinds.Kind, text: str) -> Rule:
    return Rule(kind, phrases(text, start=""))


SURE = (
    _rule(kinds.FILTERED, "敏感 | 不安全 | 内容.{0,4}(?:审[核查计]|违规|安全|风险|不合规) | 违禁"),
    _rule(
        kinds.NO_CREDIT,
        """余额.{0,4}(?:不足|耗尽|用[完尽]) | 欠费 | 积分不足 | 预扣费 | 令牌额度 | 额度.{0,8}请充值
           套餐已?[到过]期 | 订阅已?[到过]期 | 消费(?:上限|限额)""",
    ),
    _rule(kinds.SWITCHED_OFF, "账[户号].{0,8}(?:禁用|封禁|冻结|停用|锁定) | 已被(?:封禁|禁用)"),
    _rule(
        kinds.TOO_LARGE,
        "上下文.{0,10}超 | 压缩上下文 | 超长 | 过长 | 超[过出].{0,12}(?:长度|上下文)",
    ),
    _rule(kinds.THROTTLED, "每分钟 | 每秒"),
    _rule(
        kinds.USED_UP,
        """[使利]用上限 | 用量上限 | 限额将在 | (?:额度|配额|限额).{0,4}(?:用[完尽]|耗尽)
           每[日天周月].{0,12}(?:上限|限额|额度) | 今日.{0,12}(?:上限|限额|额度)
           当[日天月].{0,12}(?:上限|限额|额度) | 本[日周月].{0,12}(?:上限|限额|额度)""",
    ),
    _rule(kinds.THROTTLED, "并发 | 频率 | 频繁 | 限流 | 速率 | 请求过[多快] | 请求数限制"),
    _rule(kinds.NO_CREDIT, "额度不足 | 充值"),
    _rule(kinds.NOT_OFFERED, "模型.{0,30}不存在 | 无权.{0,4}模型 | 未开[通放] | 不支持"),
    _rule(
        kinds.REJECTED,
        """鉴权 | 认证失败 | 身份验证 | 未登录 | 未授权 | 无效的?(?:令牌|密钥)
           (?:令牌|密钥|凭证|key|token).{0,4}(?:过期|无效|失效)
           令牌.{0,4}不可用 | 密钥.{0,4}错误""",
    ),
)

LIKELY = (
    _rule(kinds.DISCONNECTED, "超时 | 网络 | 连接.{0,3}(?:失败|中断|断开|错误|异常|重置)"),
    _rule(
        kinds.SERVER_FAULT,
        """繁忙 | 过载 | 负载 | 访问量过大 | 拥挤 | 稍后[重再]试 | 内部错误 | 上游 | 无可用
           服务.{0,4}(?:异常|不可用|错误|故障|维护) | 系统(?:异常|错误)""",
    ),
)

WINDOW_HOURS = phrases(r"(\d{1,3}) ?小时的?(?:使用|用量|额度|限额)", start="")
