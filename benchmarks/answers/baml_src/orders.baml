generator python {
  output_type "python/pydantic"
  output_dir "../"
  version "0.226.3"
}

client<llm> Model {
  provider "openai-generic"
  options {
    base_url env.LEIA_LLM_BASE_URL
    api_key env.LEIA_LLM_API_KEY
    model env.LEIA_LLM_MODEL
  }
}

class Customer {
  name string @description("The customer's full name")
  city string @description("The city to deliver to")
}

class Line {
  product string @description("What is ordered, without the number")
  quantity int
}

class Order {
  customer Customer
  lines Line[]
  payment "card" | "cash" | "invoice"
}

function Extract(message: string) -> Order {
  client Model
  prompt #"
    {{ _.role("system") }} Extract the order from the customer's message. {{ ctx.output_format }}
    {{ _.role("user") }} {{ message }}
  "#
}
