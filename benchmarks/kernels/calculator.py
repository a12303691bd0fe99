def evaluate_postfix(text):
    stack = []
    for word in text.split(" "):
        if word in ("+", "*", "-"):
            right = stack.pop()
            left = stack.pop()
            if word == "+":
                stack.append(left + right)
            elif word == "*":
                stack.append(left * right)
            else:
                stack.append(left - right)
        else:
            stack.append(int(word))
    return stack[0]


def main():
    total = 0
    for i in range(1, 200001):
        total += evaluate_postfix(f"{i % 97} 4 + {i % 13} * 5 2 * -")
    print(total)


main()
