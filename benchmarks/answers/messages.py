"""Made-up messages that order goods, each with its right answer. Templates write both."""

import random

FIRST_NAMES = ["Amara", "Jonas", "Mei", "Pablo", "Ingrid", "Tariq", "Olga", "Kenji"]
LAST_NAMES = ["Okafor", "Berg", "Tanaka", "Ruiz", "Novak", "Haddad", "Keller", "Moreau"]
CITIES = ["Leeds", "Porto", "Graz", "Lyon", "Turku", "Ghent", "Malmo", "Turin"]
PRODUCTS = ["desk lamps", "chairs", "notebooks", "mugs", "staplers", "monitors", "cables", "rugs"]
NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 12: "twelve", 25: "25", 40: "40"}
PAYMENTS = {
    "card": ["I will pay by card.", "Please charge my credit card."],
    "cash": ["I will pay in cash on delivery.", "The driver will get cash."],
    "invoice": ["Please send an invoice.", "Bill us by invoice, as usual."],
}
TEMPLATES = [
    "Hello, this is {name}. Please send {items} to our office in {city}. {payment}",
    "We need {items}. Deliver them to {city}. {payment} Regards, {name}",
    "{payment} The order is {items}, for {name} in {city}.",
    "I am {name}. We have moved from {other} to {city}, so ship there: {items}. {payment}",
]


def message(chance: random.Random) -> tuple[str, dict]:
    name = f"{chance.choice(FIRST_NAMES)} {chance.choice(LAST_NAMES)}"
    (city, other), payment = chance.sample(CITIES, 2), chance.choice(list(PAYMENTS))
    products = chance.sample(PRODUCTS, chance.randint(1, 3))
    lines = [{"product": each, "quantity": chance.choice(list(NUMBERS))} for each in products]
    *others, last = (
        f"{chance.choice([line['quantity'], NUMBERS[line['quantity']]])} {line['product']}"
        for line in lines
    )
    text = chance.choice(TEMPLATES).format(
        name=name,
        city=city,
        other=other,
        items=f"{', '.join(others)} and {last}" if others else last,
        payment=chance.choice(PAYMENTS[payment]),
    )
    return text, {"customer": {"name": name, "city": city}, "lines": lines, "payment": payment}


def messages(count: int, seed: int) -> list[tuple[str, dict]]:
    chance = random.Random(seed)
    return [message(chance) for _ in range(count)]
