"""An application's calls of every kind: `application.py record|replay FILE`."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

from generated import Host
from generated.desk import echo


async def awaited():
    print(await echo.ainvoke("first"), await echo.ainvoke("second"))
    print(*await asyncio.gather(echo.ainvoke("left"), echo.ainvoke("right")))


def twice(text):
    with host:
        return echo.invoke(f"{text}1") + echo.invoke(f"{text}2")


with Host(**{sys.argv[1]: sys.argv[2]}) as host, ThreadPoolExecutor(3) as pool:
    print(echo.invoke("plain"))
    print("".join(echo.stream("streamed")))
    asyncio.run(awaited())
    print(*pool.map(twice, "abc"))
    print(echo.invoke("last"))
