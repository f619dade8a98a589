"""What datasets call those who speak."""

from tokui.corpus.chats.value import ASSISTANT, SYSTEM, TOOL, USER

CALLERS = ("function_call", "tool_call")
"""The assistant, in a turn that is a call."""
USER_NAMES = (USER, "human", "prompter", "usr", "用户")
ROLES = {
    SYSTEM: SYSTEM,
    "developer": "developer",
    **dict.fromkeys(USER_NAMES, USER),
    **dict.fromkeys(
        (ASSISTANT, "gpt", "chatgpt", "bot", "chatbot", "ai", "model", "moss", "助手", *CALLERS), ASSISTANT
    ),
    **dict.fromkeys((TOOL, "observation", "function", "function_response", "tool_response", "ipython"), TOOL),
}
