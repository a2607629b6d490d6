"""What the default comparison costs beside its rows, and how well test digits survive inversion."""

import itertools
from dataclasses import replace

from benchmarks import harness
from flowdemo import compare_digits, invert_digit
from flowdemo.digits.data import mnist
from flowdemo.digits.models import load_model
from flowdemo.digits.sampling import run_request
from flowdemo.models import library


def main() -> None:
    harness.print_machine()
    seeds, model = itertools.count(1), load_model(library.find("fast", "digits"))
    *rows, reference = (row.samples.request for row in compare_digits().rows)
    works = {
        "The default comparison, on new noise": lambda: compare_digits(seed=next(seeds)),
        "  its rows and its reference, sampled alone": lambda: [
            run_request(model, replace(each, seed=1)) for each in (*rows, reference)
        ],
        "The same comparison again": compare_digits,
        "  its rows, sampled alone": lambda: [run_request(model, each) for each in rows],
    }
    for name, ms in zip(
        works, harness.taking_turns([(w, 1) for w in works.values()], 5), strict=True
    ):
        harness.show(name, ms)

    trip = invert_digit(mnist(train=False).images[:1000])
    worst = (trip.images - trip.originals).abs().mean(dim=(1, 2)).max()
    print(f"Round trip of 1,000 test digits: mean error {trip.error:.4f}, worst digit {worst:.4f}")


if __name__ == "__main__":
    main()
