# Run the stages here, one after another.
name: local
