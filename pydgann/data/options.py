"""Names an option in a message, which may be read at the command line or in Python."""


def option(keyword: str, value: str = "") -> str:
    flag = f"--{keyword.replace('_', '-')}"
    return f'{flag} {value} ({keyword}="{value}" in Python)' if value else f"{flag} ({keyword}= in Python)"
