"""Source text for the entries of a `model` block."""


def entry(server, more="", protocol="openai", model="small", path=""):
    address = f'protocol: "{protocol}", base_url: "{server.origin}{path}"'
    return f'{{{address}, provider_model: "{model}", {more}}}'


def only(*arguments, **settings):
    """A block whose default is that entry."""
    return f'model {{default: "m", m: {entry(*arguments, **settings)}}}\n'
