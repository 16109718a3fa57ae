"""Trains linear and ReLU networks into a budget, by integer coordinate descent. In the order that they act:

planning      which sizes and widths are worth trying, as a `recipe` each
candidate     takes one recipe through the steps below, on every fold
path          chooses the L1 and L2 penalties
compression   makes the network fit, by `pruning` and then `quantisation`
deploy        turns it into the small integers that go into flash

All of them edit `layers`, and run the descent through `trainer`.
"""
