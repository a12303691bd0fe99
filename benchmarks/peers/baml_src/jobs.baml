generator benchmark {
  version "0.226.3"
  output_type "python/pydantic"
  output_dir ".."
}

client<llm> Scripted {
  provider "openai-generic"
  options {
    model "mock-model"
    api_key "not-a-key"
    base_url env.BENCH_BASE_URL
  }
}

class Person {
  name string
  age int
  city string
  skills string[]
}

class Search {
  key string @description("Find where a part is kept.")
}

class Reply {
  answer string
}

function Extractor(text: string) -> Person {
  client Scripted
  prompt #"
    {{ _.role("system") }}
    Extract the person.
    {{ ctx.output_format }}
    {{ _.role("user") }}
    {{ text }}
  "#
}

function Researcher(question: string, found: map<string, string>) -> Search | Reply {
  client Scripted
  prompt #"
    {{ _.role("system") }}
    Use the tool, then answer.
    {{ ctx.output_format }}
    {{ _.role("user") }}
    {{ question }}
    {% for key in found %}
    {{ _.role("assistant") }}
    Search for {{ key }}.
    {{ _.role("user") }}
    {{ found[key] }}
    {% endfor %}
  "#
}

function Storyteller(wish: string) -> string {
  client Scripted
  prompt #"
    {{ _.role("user") }}
    {{ wish }}
  "#
}
