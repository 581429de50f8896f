root: null
synthetic: 200
