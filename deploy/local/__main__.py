"""`make up`, `make down` and `make reset`."""

import argparse
import shutil
import sys

from deploy.local.downloads import ServerError
from deploy.local.servers import SERVERS, standing


def up() -> None:
    ours = []
    for server in map(standing, SERVERS):
        if not server.running():
            if server.answers():
                print(f"{server.name} already answers at {server.address}, and is left as it is")
                continue
            server.launch()
        ours.append(server)
    print("Waiting for the servers", flush=True)
    for server in reversed(ours):
        server.wait_until_ready()
        print(f"{server.name} is up at {server.address} (log: {server.log_file})", flush=True)


def down() -> None:
    for server in map(standing, SERVERS):
        if server.running():
            server.stop()
            print(f"{server.name} stopped")


def reset() -> None:
    down()
    for server in map(standing, SERVERS):
        if server.folder.exists():
            shutil.rmtree(server.folder)
            print(f"{server.name}'s data erased")


def main() -> None:
    actions = {"up": up, "down": down, "reset": reset}
    parser = argparse.ArgumentParser(description="Kafka, OpenSearch and Redis on loopback.")
    parser.add_argument("action", choices=actions)
    try:
        actions[parser.parse_args().action]()
    except ServerError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
