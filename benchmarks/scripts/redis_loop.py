"""`redis_loop.py URL SECONDS RECORDS`: YCSB C's one command in a bare loop. Prints how many it has sent.

It has the store's client with the store's options, and picks its keys before the loop.
"""

import sys
import time
from random import Random

from paceline_sdk.keys import ScrambledZipfian, fnv_hash
from paceline_sdk.ycsb.redis import connect

url, seconds, records = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
read, chooser, random = connect(url).hgetall, ScrambledZipfian(records), Random(0)
keys = [f"user{fnv_hash(chooser.pick(random))}" for _ in range(2000)]
sent, end = 0, time.monotonic() + seconds
while time.monotonic() < end:
    for key in keys:
        if not read(key):
            sys.exit(f"there is no record {key}")
    sent += len(keys)
print(sent)
