# data.root is required. Synthetic diagrams are mixed in for their questions.
root: ???
synthetic: 200
