"""The bodies of the agent's extern tools. They act for one user, whom the model cannot choose."""

from decimal import Decimal

from generated import ToolError
from storage import Database

SAMPLE_ORDERS = [("A-1001", "kettle", 4900), ("A-1002", "teapot", 2550)]


class Billing:
    def __init__(self, database: Database, user: str) -> None:
        self.database, self.user = database, user

    def add_sample_orders(self) -> None:
        for order in SAMPLE_ORDERS:
            self.database.run(
                "insert or ignore into orders values (?, ?, ?, ?, 0)", self.user, *order
            )

    def list_orders(self) -> list[dict[str, object]]:
        rows = self.database.run(
            "select id, item, paid, refunded from orders where user = ?", self.user
        )
        return [
            {"order": order, "item": item, "paid": euros(paid), "refunded": euros(refunded)}
            for order, item, paid, refunded in rows
        ]

    def refund(self, order: str, amount: Decimal) -> str:
        if (cents := amount * 100) != int(cents):
            raise ToolError("an amount has at most two decimals")
        if not self.database.run(
            "update orders set refunded = refunded + ?3"
            " where user = ?1 and id = ?2 and refunded + ?3 <= paid returning 1",
            *(self.user, order, int(cents)),
        ):
            raise ToolError(f"the customer has no order {order} with that much left to refund")
        return f"refunded {amount} EUR of order {order}"


def euros(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)
