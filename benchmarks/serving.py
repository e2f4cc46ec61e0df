"""Send many requests to a server on loopback, damaged files among them, and check each answer and its memory.

python benchmarks/serving.py BUNDLE IMAGES --requests 20000 --clients 16
"""

import argparse
import http.client
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

import mmdefect
from mmdefect.data.images import find_images


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bundle")
    parser.add_argument("images")
    parser.add_argument("--requests", type=int, default=20_000)
    parser.add_argument("--clients", type=int, default=16)
    arguments = parser.parse_args()

    bodies = [path.read_bytes() for path in find_images([arguments.images])[:200]]
    bodies += [damaged for body in bodies[::20] for damaged in (body[: len(body) // 2], body[::-1])] + [b""]
    inspector = mmdefect.Inspector(arguments.bundle)
    expected = [inspector.inspect(body).to_json() for body in bodies]
    command = [sys.executable, "-m", "mmdefect", "serve", arguments.bundle, "--port", "0"]
    server = psutil.Popen(command, stderr=subprocess.PIPE, text=True)
    megabytes: dict[int, int] = {}

    def client(first: int) -> list[bool]:
        connection, right = http.client.HTTPConnection("127.0.0.1", port), []
        for number in range(first, arguments.requests, arguments.clients):
            connection.request("POST", f"/inspect?name={number}", bodies[number % len(bodies)])
            answer = json.load(connection.getresponse())
            right.append(answer == expected[number % len(bodies)] | {"file": str(number)})
            if (number + 1) % (arguments.requests // 5) == 0:
                megabytes[number + 1] = round(server.memory_info().rss / 2**20)
        return right

    try:
        port = next(int(found[1]) for line in server.stderr if (found := re.search(r"http://.*:(\d+)", line)))
        start = time.perf_counter()
        with ThreadPoolExecutor(arguments.clients) as pool:
            right = [each for own in pool.map(client, range(arguments.clients)) for each in own]
        seconds = time.perf_counter() - start
    finally:
        server.kill()
    print(f"{sum(right):,} of {arguments.requests:,} answers are right; {len(right) / seconds:.0f} a second.")
    print(f"The server's MB after so many requests: {megabytes}")


if __name__ == "__main__":
    main()
