def render(messages, width):
    text = ""
    for i, message in enumerate(messages, 1):
        label = "Q" if message["role"] == "user" else "A"
        text += f"[{i}] {label}: {message['text'][:width]}\n"
    return text + "-" * width


def conversation(count):
    messages = []
    for i in range(1, count + 1):
        role = "user" if i % 2 == 1 else "assistant"
        messages.append({"role": role, "text": f"message number {i * count}"})
    return messages


print(sum(len(render(conversation(20 + n % 10), 18)) for n in range(1, 20001)))
