"""Twin of csrc/random.c."""


class Random:
    """The core's generator. Code above the seam draws from it too, so a seed means the same everywhere."""

    def __init__(self, seed: int) -> None:
        self.state = seed

    def bits(self) -> int:
        self.state = bits = (self.state + 0x9E3779B9) & 0xFFFFFFFF
        bits = (bits ^ bits >> 16) * 0x21F0AAAD & 0xFFFFFFFF
        bits = (bits ^ bits >> 15) * 0x735A2D97 & 0xFFFFFFFF
        return bits ^ bits >> 15

    def below(self, bound: int) -> int:
        return (self.bits() >> 16) * bound >> 16

    def within(self, radius: int) -> int:
        return self.below(2 * radius + 1) - radius
