"""Tells when a person's or a model's words give a password, or ask for one."""

import re

_SECRET = (
    r"(?:\bpass ?(?:word|code|phrase)\b|(?-i:\bPIN\b)|\b(?:my|your) pin\b|\bpin(?=\W*\d{4})|密码|口令"
    r"|\b(?:verification|one-time|security|sms|2fa) code\b|\botp\b|\bcvv\b|验证码)"
)
_GIVES = (
    rf'{_SECRET}\s*(?:[:：=]\s*\S|["“]|(?=[!-~]*\d)[!-~]{{4}})',
    rf"{_SECRET}\s*(?:\b(?:is|to)\b|是|[改设]?[为成])\s*(?!(?:the|my|an?|on|off)\b)[!-~“]",
    rf"\b(?:with|using|and|enter|type) (?:the )?{_SECRET} \w",
    rf"\S (?:as|is) (?:the|my) (?:new )?{_SECRET}(?![^,.;]*\?)",
)


def gives_a_password(text: str) -> bool:
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in _GIVES)


def mentions_a_password(text: str) -> bool:
    return re.search(_SECRET, text, re.IGNORECASE) is not None
