"""`likewise console`."""


def console() -> None:
    """Print the address of this machine's console, with its access token, and the teaching token."""
    from urllib.parse import quote

    from likewise.core.settings import read_settings
    from likewise.core.tokens import known_tokens

    access, teaching = known_tokens(settings := read_settings())
    login = f"likewise:{quote(access, safe='')}@" if access else ""
    print(f"http://{login}127.0.0.1:{settings.gateway_port}/")
    if teaching:
        print(f"Teaching token: {teaching}")
