"""The tags that leiac has, and those of upstream that it lacks. Nothing here loads one."""

# For each tag: its category, and the function of (body, options) that evaluates it.
BUILT_IN = {
    "sh": ("host", "commands:run_shell"),
    "cmd": ("host", "commands:run_command"),
    "env": ("host", "system:read_env"),
    "glob": ("host", "system:match_files"),
    "path": ("text", "system:clean_path"),
    "json": ("text", "documents:convert_json"),
    "jsonl": ("text", "documents:convert_jsonl"),
    "csv": ("text", "data:convert_csv"),
    "tsv": ("text", "data:convert_tsv"),
    "re": ("text", "data:compile_pattern"),
    "regexp": ("text", "data:compile_pattern"),
    "base64": ("data", "data:convert_base64"),
    "hash": ("data", "data:digest"),
    "lines": ("text", "text:split_lines"),
    "split": ("text", "text:split_lines"),
    "words": ("text", "text:split_words"),
    "dedent": ("text", "indentation:dedent"),
    "kv": ("text", "text:convert_pairs"),
    "prompt": ("llm", "text:make_prompt"),
    "quote": ("llm", "text:quote"),
}

# The tags in which `${}` is not simply pasted, and the function that fills the holes instead.
FILLERS = {
    "sh": "shell_holes:fill_script",
    "cmd": "commands:fill_command",
    "json": "documents:fill_json",
    "jsonl": "documents:fill_jsonl",
    "re": "holes:fill_pattern",
    "regexp": "holes:fill_pattern",
    "glob": "holes:fill_glob",
}

# Their blocks belong to the AI layer.
AI_BLOCK_TAGS = frozenset(["model", "tool", "turn", "agent", "prompt", "shape"])

KNOWN_TAGS = frozenset(BUILT_IN) | AI_BLOCK_TAGS

_UNSUPPORTED = (
    "base32 binary cidr cookie cookies deflate duration emailaddr excel form gzip headers hex "
    "hostport html html_escape http_headers httpmsg ini ipaddr jsonptr junit jwt logfmt mailaddr "
    "markdown md mdtable mime multipart numbers nums pem q rfc3339 semver serve shellwords sql sse "
    "tap template timestamp url urlform urlpath urlquery uuid xlsx xml yaml yml zlib"
)
UNSUPPORTED_TAGS = frozenset(_UNSUPPORTED.split())
