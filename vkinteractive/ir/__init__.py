"""The graph as data: the nodes that the user recorded, and the values that they lower to."""
